import { messageOf, NodejoinError } from '../../model/errors.js';
import { known } from '../../model/fact.js';
import type { HostFacts, RuntimeFacts } from '../../model/facts.js';
import type { Candidate, Peer, RuntimeName, RuntimeStep } from '../../model/plan.js';
import type { Progress, Session } from '../../model/session.js';
import { mustRun, type Shell } from '../../model/shell.js';
import { backupFolder } from '../../transfer/backup.js';
import { nodeCopies, type Outgoing } from '../../transfer/files.js';
import { obstaclesOn, readNeeds } from '../../transfer/runnable.js';
import { applyChanges, compareFiles, revertChanges, type Change } from '../../transfer/send.js';
import { listOf } from '../../util/text.js';
import { sameVersion } from '../../util/versions.js';
import { runSections } from '../facts/run-sections.js';
import { runtimeSection } from '../facts/runtime.js';
import { turnWaitMs, wholeChange } from '../whole-change.js';
import { installFromPackages } from './from-packages.js';
import { programCopies, readLayout, type Layout, type ProgramCopy } from './layout.js';
import { restartPendingFile } from './pending.js';
import restartScript from './restart.sh';
import retreatScript from './retreat.sh';
import { registryTrust, settingsFiles } from './settings.js';
import { proxyDropIn, unitFiles } from './units.js';

interface Machine {
  shell: Shell;
  layout: Layout;
  runtime: RuntimeFacts;
}

function runtimeOf(name: string, { runtime }: Pick<HostFacts, 'runtime'>): RuntimeFacts {
  if ('value' in runtime) return runtime.value;
  throw new NodejoinError(`The runtime on ${name} cannot be read: ${runtime.unknown}`, {
    code: 'runtime-install-failed',
    remedy: `Mend or remove the runtime on ${name}, then run the same command again.`,
  });
}

/** The plan may be minutes old, so the host is read again. */
async function observe(session: Session, shell: Shell): Promise<Machine> {
  const [layout, facts] = await Promise.all([
    readLayout(shell),
    runSections(shell, { runtime: runtimeSection }, session.cluster),
  ]);
  return { shell, layout, runtime: runtimeOf(shell.name, facts) };
}

/** Docker runs on containerd, so restarting either can end the other's containers. */
function refuseIfInUse({ shell, runtime }: Machine, { name, mayDisturb = [] }: RuntimeStep): void {
  const data = [runtime.docker, runtime.containerd]
    .flatMap((install) => install?.operatorData ?? [])
    .filter((item) => !mayDisturb.includes(item));
  if (data.length === 0) return;
  throw new NodejoinError(`${name} on ${shell.name} was left alone, since it holds ${listOf(data, 4)}.`, {
    code: 'runtime-in-use',
    remedy: `Move or remove them, or bring ${name} to the cluster's version and settings by hand.`,
  });
}

async function copiesFor(
  step: { name: RuntimeName; version: string },
  host: Machine,
  reference: Machine,
  sameArch: boolean,
): Promise<ProgramCopy[]> {
  const theirs = reference.runtime[step.name]?.version ?? '';
  const copies = programCopies(step.name, host, reference);
  const obstacles = !sameVersion(theirs, step.version)
    ? [`${reference.shell.name} runs ${theirs || 'none'}`]
    : !sameArch
      ? [`${reference.shell.name} has another architecture`]
      : await obstaclesOn(
          host.shell,
          copies,
          await readNeeds(
            reference.shell,
            copies.map(({ from }) => from),
          ),
        );
  if (obstacles.length === 0) return copies;
  throw new NodejoinError(
    `No package has ${step.name} ${step.version} for ${host.shell.name}, and it cannot be copied: ${obstacles[0]}.`,
    { code: 'runtime-unavailable', outcome: 'blocked', evidence: obstacles.join('\n') },
  );
}

/** Brings Docker or containerd to what the step names. Gives a note for the report. */
export async function installRuntime(
  session: Session,
  candidate: Candidate,
  peer: Peer,
  step: RuntimeStep,
  progress: Progress,
): Promise<string | undefined> {
  const { name } = step;
  const [shell, peerShell] = await Promise.all([session.shell(candidate.spec.name), session.shell(peer.node.name)]);
  const change = (what: string, script: string, ...args: string[]): Promise<string> =>
    mustRun(shell, what, wholeChange(script), { args, timeoutMs: turnWaitMs + 300_000 });
  // An earlier run's install may still be going on.
  await change('wait for an earlier run', ':');
  const [found, peerLayout] = await Promise.all([observe(session, shell), readLayout(peerShell)]);
  const reference = { shell: peerShell, layout: peerLayout, runtime: runtimeOf(peer.node.name, peer.facts) };
  let host = found;
  const before = found.runtime[name];
  const version = step.version ?? before?.version ?? step.installed ?? '';
  if (before && !before.running && !sameVersion(before.version, version)) {
    // A stopped daemon cannot say what it holds. One that will not start keeps its data, whatever replaces it.
    await shell.run('timeout 60 systemctl start "$1"', { args: [name], timeoutMs: 70_000 });
    host = await observe(session, shell);
  }
  refuseIfInUse(host, step);

  const backup = { runId: session.run.id };
  const made: Change[] = [];
  const write = async (files: Outgoing[]): Promise<void> => {
    const changes = await compareFiles(shell, files);
    made.push(...changes);
    await applyChanges(shell, changes, { backup, signal: session.run.kill });
  };
  const sandboxImage = reference.runtime.containerd?.sandboxImage ?? null;
  const peersStore = reference.runtime.docker?.imageStore;
  // A driver that is to stay is written down, since another version may default to the other.
  const cgroupDriver = step.cgroupDriver ?? host.runtime[name]?.cgroupDriver ?? undefined;
  const model = step.settingsOf ? peerLayout : undefined;
  const settingsFor = ({ layout }: Machine): Outgoing[] => [
    ...(model ? [...registryTrust(model), ...proxyDropIn(name, layout, model)] : []),
    ...settingsFiles(layout, model, { name, cgroupDriver, sandboxImage, isNew: !before, version, peersStore }),
  ];

  const isWanted = ({ runtime }: Machine): boolean => sameVersion(runtime[name]?.version ?? '', version);
  const system = known(candidate.facts.system);
  let origin: string | undefined;

  // New settings on the disk would otherwise pass for those of the daemon that still runs.
  await change(`prepare to change ${name}`, ': >"$1"', restartPendingFile);
  try {
    // First, since a package starts its daemon, which must not take the default network or data folder.
    await write([...settingsFor(host), ...(before ? unitFiles(name, host.layout, peerLayout, []) : [])]);
    // Loose programs would hide a package's, or be overwritten by it.
    if (!isWanted(host) && before?.ownedBy !== null && system?.packageManager) {
      const target = { shell, manager: system.packageManager, progress, stop: session.run.stop };
      const wanted = { name, version, installedAs: before?.ownedBy };
      origin = await installFromPackages(target, system, wanted, session.playbook.packageFolder, (line) =>
        session.run.log(line),
      );
      // What a package has put in place stays, and so do the settings that it runs with.
      if (origin) made.length = 0;
      host = await observe(session, shell);
    }
    if (!origin && !isWanted(host)) {
      const copies = await copiesFor({ name, version }, host, reference, system?.arch === peer.node.arch);
      progress(`Copying ${name} ${version} from ${peer.node.name}`);
      const programs = await nodeCopies(peerShell, copies);
      await write([...unitFiles(name, host.layout, peerLayout, copies), ...programs]);
      origin = peer.node.name;
    }
    progress(`Starting ${name}`);
    await change(`start ${name}`, restartScript, name, restartPendingFile);
    const notes = [
      origin && `${name} ${version} came from ${origin}`,
      made.some(({ state }) => state === 'differs') && `what it replaced is in ${backupFolder}`,
    ];
    return notes.filter(Boolean).join('; ') || undefined;
  } catch (error) {
    try {
      await revertChanges(shell, made, backup);
      await change(`put ${name} back`, retreatScript, name, before?.running ? 'start' : 'stop', restartPendingFile);
    } catch (second) {
      session.run.log(
        `${shell.name}: the runtime is not as it was; its old files are in ${backupFolder}: ${messageOf(second)}`,
      );
    }
    throw error;
  }
}
