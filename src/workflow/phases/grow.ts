import { batchSize, heldNames, type Agenda } from '../../expansion/agenda.js';
import { withFailure, withInterruption, withNodes, type ExpansionState } from '../../expansion/state.js';
import { noteUnannounced } from '../../expansion/unannounced.js';
import { isOpen } from '../../expansion/windows.js';
import type { FindingId } from '../../findings/catalogue.js';
import { explained, hasCode, problemFrom } from '../../model/errors.js';
import { changeState, look, wantedSpares, withoutFormerMembers, type Growth } from '../growth.js';
import type { HostRun } from '../host-run.js';
import type { Phase } from '../runner.js';

/** Runs `add`, having first noted that the webhook must hear of these hosts, even if this run is killed. */
async function runAdd({ session, inventory, add }: Growth, names: string[]): Promise<void> {
  const unreleased = names.filter((name) => !session.node(name)?.registered || session.node(name)?.hold);
  if (inventory.notify.webhook) noteUnannounced(session.run.stateFolder, inventory.path, unreleased);
  await add(names);
}

const hasClusterError = ({ invocation: { state } }: Growth): boolean =>
  state.halted === 'failed' || state.findings.some(({ severity }) => severity === 'error');

function mayGoOn(growth: Growth): boolean {
  const { session, inventory, invocation } = growth;
  session.run.stop.throwIfAborted();
  if (hasClusterError(growth) || heldNames(session.cluster.nodes).length > 0) return false;
  if (isOpen(inventory.expansion.windows, new Date())) return true;
  invocation.state.notes.add('The maintenance window has closed.');
  return false;
}

/** Whether the engine ran for it. Such a host counts toward the run's limit, however it ended. */
const wasAttempted = (host: HostRun): boolean => host.statusOf('join') !== undefined;

// Bad input that is about one host. Nobody is there to mend it, so it must not keep the other hosts out.
const hostInputCodes: FindingId[] = ['secret-missing', 'config-clash', 'not-a-worker', 'ssh-config-invalid'];

async function addEach(growth: Growth, names: string[]): Promise<void> {
  try {
    await runAdd(growth, names);
  } catch (error) {
    if (!hasCode(error, ...hostInputCodes)) throw error;
    for (const name of names) {
      const host = growth.invocation.state.host(name);
      host.reset();
      if (names.length > 1) await addEach(growth, [name]);
      else host.halt('blocked', problemFrom(explained(error)));
    }
  }
}

async function addBatch(growth: Growth, names: string[]): Promise<HostRun[]> {
  const { session } = growth;
  const drops = session.connections.drops();
  await addEach(growth, names);
  session.run.stop.throwIfAborted();
  const hosts = names.map((name) => growth.invocation.state.host(name));
  // A fault of the cluster is not the host's, and must not delay it once that is mended.
  const failed = hosts.filter(
    (host) => !session.node(host.name)?.registered && (wasAttempted(host) || !hasClusterError(growth)),
  );
  const withSetback = (state: ExpansionState, host: HostRun): ExpansionState => {
    const cause = host.findings.find(({ severity }) => severity === 'error')?.id ?? host.state;
    // kk's connections are its own, and only its words tell of them.
    const isCutOff = cause === 'connection-lost' || session.connections.drops() > drops;
    return (isCutOff ? withInterruption : withFailure)(state, host.name, cause, new Date());
  };
  await changeState(growth, (before) => failed.reduce(withSetback, withNodes(before, session.cluster.nodes)));
  return hosts;
}

const expanding = (
  title: string,
  run: (growth: Growth, agenda: Agenda) => Promise<unknown>,
): Phase<HostRun, Growth> => ({
  title,
  isQuiet: true,
  isNeeded: () => true,
  run: async (growth) => run(growth, await look(growth)),
});

export const finishEarlierJoins = expanding('Finishing what earlier runs left', async (growth, { held, toFinish }) => {
  growth.hasNewRoom = held.length > 0;
  if (toFinish.length > 0) await runAdd(growth, toFinish);
});

/** A canary, then batches. */
export const addDueHosts = expanding('Adding what is due', async (growth, { held, due, room }) => {
  const queue = held.length > 0 ? [] : [...due];
  let [attempted, oneVerified] = [0, false];
  while (queue.length > 0 && attempted < room && mayGoOn(growth)) {
    const batch = queue.splice(0, batchSize(growth.inventory.expansion, room - attempted, oneVerified));
    const names = await withoutFormerMembers(growth, batch);
    if (names.length === 0) continue;
    const hosts = (await addBatch(growth, names)).filter(wasAttempted);
    attempted += hosts.length;
    oneVerified ||= hosts.some(({ halted }) => !halted);
  }
  growth.hasNewRoom ||= attempted > 0;
});

/** Joins at most one spare. */
export const addSpare = expanding('Adding a spare', async (growth, agenda) => {
  if (growth.hasNewRoom || agenda.held.length > 0) return;
  const { session } = growth;
  const { lastSpareAt, lastSpare } = growth.state ?? {};
  for await (const { name, why, reliefs } of wantedSpares(growth, agenda)) {
    if (!mayGoOn(growth)) return;
    growth.invocation.state.notes.add(why);
    const record = (coolDown: Pick<ExpansionState, 'lastSpareAt' | 'lastSpare'>): Promise<unknown> =>
      changeState(growth, (state) => ({
        ...state,
        ...coolDown,
        reliefs: [...state.reliefs.filter(({ spare }) => spare !== name), ...reliefs],
      }));
    // Before the join as well as after it, so that a run that is killed cannot let a second spare in.
    await record({ lastSpareAt: new Date().toISOString(), lastSpare: name });
    const hosts = await addBatch(growth, [name]);
    const joined = session.node(name)?.registered;
    // One that was only cut off keeps its turn.
    const isSpent = joined || Object.hasOwn(growth.state?.cutOff ?? {}, name);
    await record(isSpent ? { lastSpareAt: new Date().toISOString() } : { lastSpareAt, lastSpare });
    if (isSpent || hosts.some(wasAttempted)) return;
  }
});
