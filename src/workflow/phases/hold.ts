// Placing the hold, putting it back when it was lost, and taking a failed attempt back.
import type { Pod } from 'kubernetes-types/core/v1.js';
import { keepTainted, queueCanJam } from '../../cluster/eviction-queue.js';
import { heldTaint, keptOffBy, notReadyTaint, type HoldMarks } from '../../cluster/hold-marks.js';
import { createPlaceholder, hideAddresses, restoreHold } from '../../cluster/hold.js';
import { nodePath } from '../../cluster/nodes.js';
import { profileOf } from '../../cni/profiles.js';
import { retireKubelet } from '../../leftovers/clean.js';
import type { Engine, Joiner } from '../../model/engine.js';
import { need } from '../../model/fact.js';
import type { Session } from '../../model/session.js';
import { holdLost } from '../../plan/release.js';
import { requiredProbes } from '../../verify/index.js';
import { at, type HostAt, type HostRun } from '../host-run.js';
import type { Phase } from '../runner.js';
import type { OpenSession } from '../session.js';

export function marksFor(
  { run, cluster, playbook }: Pick<Session, 'run' | 'cluster' | 'playbook'>,
  engine: Engine,
  { spec, facts, soundPeers }: Joiner,
): HoldMarks {
  return {
    hold: {
      version: 1,
      run: run.id,
      stage: 'joining',
      machine: need(facts.system).machineId,
      engine: engine.name,
      playbook: playbook.source,
      probes: requiredProbes(cluster, playbook),
      peers: soundPeers,
      roles: spec.roles,
    },
    labels: spec.labels,
    taints: [...spec.taints, ...(keptOffBy(heldTaint, cluster.daemonSets).length === 0 ? [heldTaint] : [])],
  };
}

async function place(session: OpenSession, host: HostRun, joiner: Joiner, marks: HoldMarks): Promise<void> {
  const { api, cluster, run } = session;
  const { spec, facts, reference } = joiner;
  const { cpus, memoryBytes, arch } = need(facts.system);
  const { pods = '110', 'ephemeral-storage': storage = '0' } = reference.node.allocatable;
  // Near enough to admit the first pods. The kubelet's first report replaces it.
  const capacity = { pods, cpu: String(cpus), memory: String(memoryBytes), 'ephemeral-storage': storage };
  const note = profileOf(cluster.cni).firstSightNote;
  const addresses = note ? [spec.internalAddress, spec.internalAddressV6].flatMap((it) => it ?? []) : undefined;
  const canJam = queueCanJam(cluster.version);
  const taints = canJam ? [...marks.taints, notReadyTaint] : marks.taints;
  session.remember(await createPlaceholder(api, spec.name, { ...marks, taints }, { arch, capacity, addresses }));
  host.state = 'half-joined';
  if (canJam) session.remember(await keepTainted(api, spec.name, run.stop));
  if (note) session.remember(await hideAddresses(api, spec.name, note, run.stop));
}

/** Stops the kubelet first: with its credentials, it would register again. */
export async function takeBack(session: OpenSession, name: string): Promise<void> {
  await retireKubelet(await session.shell(name), session.run.id);
  const node = session.node(name);
  if (node?.hold) await session.api.delete(nodePath(name), { uid: node.uid });
}

/** For a Node that the kubelet made itself, or that somebody took the annotation from. */
export async function holdAgain(
  session: Pick<OpenSession, 'api' | 'remember'>,
  host: HostRun,
  marks: HoldMarks,
): Promise<void> {
  const { name } = host;
  session.remember(await restoreHold(session.api, name, marks));
  const pods = await session.api.list<Pod>('/api/v1/pods', { fieldSelector: `spec.nodeName=${name}` });
  host.tell(holdLost(name, pods));
}

export const holdNodes: Phase<HostAt<'new' | 'unheld'>> = {
  title: 'Holding',
  hosts: at('new', 'unheld'),
  async run({ session, engines }, { each }) {
    const engine = await engines();
    await each(async (host) => {
      const { joiner } = host.stage;
      await host.perform('hold', async ({ replaces }) => {
        const marks = marksFor(session, engine, joiner);
        if (host.due('reboot')[0]) marks.hold.rebootDue = true;
        if (host.stage.at === 'unheld') return holdAgain(session, host, marks);
        if (replaces && replaces === session.node(host.name)?.uid) await takeBack(session, host.name);
        await place(session, host, joiner, marks);
      });
      host.advance({ at: host.due('join')[0] ? 'held' : 'registered', joiner });
    });
  },
};
