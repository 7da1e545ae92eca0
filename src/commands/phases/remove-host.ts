// The steps of `remove`. Each can be cut off, and is then planned again by the same command.
import { drain } from '../../cluster/drain.js';
import { cordon } from '../../cluster/hold.js';
import { nodePath, updateNode } from '../../cluster/nodes.js';
import { readWorkloads } from '../../removal/workloads.js';
import { updateState, withoutRemovals, withRemoval } from '../../expansion/state.js';
import { removeHosts } from '../../kubekey-config/index.js';
import { retireKubelet } from '../../leftovers/clean.js';
import { removeCredentials } from '../../leftovers/credentials.js';
import type { ClusterNode } from '../../model/cluster.js';
import { NodejoinError } from '../../model/errors.js';
import { known } from '../../model/fact.js';
import type { HostReport } from '../../model/report.js';
import type { Progress } from '../../model/session.js';
import { lostVolumesOf, scratchDataOf } from '../../removal/local-data.js';
import { listOf } from '../../util/text.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { cleanHost, judgeCleaning } from './clean-host.js';
import { saveConfig } from './config-edit.js';
import type { Observed } from './observe.js';
import type { Removal } from './plan-removal.js';
import { mark, perform } from './record.js';
import { noteWayBack, noteWayToFinish } from './way-back.js';

const statusOf = ({ actions }: HostReport, id: string): string | undefined =>
  actions.find((action) => action.id === id)?.status;

export async function cordonLeaver(session: OpenSession, host: HostReport): Promise<void> {
  if (statusOf(host, 'cordon') !== 'planned') return;
  session.run.stop.throwIfAborted();
  await perform(host, 'cordon', async () => void (await cordon(session.api, host.name)));
}

/** Lifts this run's cordon from a Node whose turn never came. */
export async function uncordonLeaver(session: OpenSession, host: HostReport): Promise<void> {
  if (statusOf(host, 'cordon') !== 'done' || statusOf(host, 'drain') !== 'planned') return;
  await updateNode(session.api, host.name, (node) => ({ ...node, spec: { ...node.spec, unschedulable: false } }));
  mark(host, 'cordon', 'undone', 'Uncordoned the Node again');
}

/** Pods may have landed since the plan was made, and the drain itself spares none. */
async function refuseNewLosses(
  { options }: Invocation,
  session: OpenSession,
  node: ClusterNode,
  { cost, disks }: Removal,
): Promise<void> {
  const workloads = await readWorkloads(session);
  const others = session.cluster.nodes.filter(({ name }) => name !== node.name);
  const scratch = options.deleteLocalData ? [] : scratchDataOf(node, workloads);
  const volumes = options.deleteVolumes ? [] : lostVolumesOf(node, others, workloads, disks);
  const unseen = [
    ...scratch.filter((data) => !cost?.scratch.includes(data)),
    ...volumes.map(({ description }) => description),
  ];
  if (unseen.length === 0) return;
  throw new NodejoinError(`${node.name} now holds data that the plan did not show, so it was not drained.`, {
    code: 'plan-changed',
    outcome: 'blocked',
    evidence: `New: ${listOf(unseen)}`,
    remedy: 'Run the same command again to see the new plan.',
  });
}

async function cleanRest(invocation: Invocation, session: OpenSession, { spec }: Observed): Promise<void> {
  const host = reportOn(invocation, spec.name);
  const costs = host.findings;
  const now = { spec, facts: await session.facts(spec.name, { fresh: true }) };
  await cleanHost(invocation, session, now, judgeCleaning(invocation, session, now).actions);
  host.findings = [...costs, ...host.findings];
}

export async function removeHost(
  invocation: Invocation,
  session: OpenSession,
  removal: Removal,
  timeoutMs: number,
  progress: Progress,
): Promise<void> {
  const { name, observed, record } = removal;
  const host = reportOn(invocation, name);
  const step = async (id: string, work: () => Promise<string | void>): Promise<void> => {
    const action = host.actions.find((planned) => planned.id === id);
    if (!action) return;
    session.run.stop.throwIfAborted();
    progress(action.summary);
    await perform(host, id, work);
  };
  const destroyCredentials = async ({ spec }: Observed): Promise<void> =>
    void (await removeCredentials(await session.shell(name), session.cluster.caCertificate, spec.login.user));

  const node = session.node(name);
  if (node) await refuseNewLosses(invocation, session, node, removal);
  // First, so that `expand` never brings the host back and a rerun finds it, wherever this run stops.
  await updateState(session.api, (state) => withRemoval(state, record));
  if (node) {
    const hasKubelet = node.ready && (known(observed?.facts.membership)?.kubeletRunning ?? false);
    await step('drain', () => drain(session, node, { timeoutMs, hasKubelet }));
  }
  if (observed) {
    await step('stop-kubelet', async () => {
      await retireKubelet(await session.shell(name), session.run.id);
      // Now as well as last, so that a cleaning that fails leaves none either.
      await destroyCredentials(observed);
    });
  }
  noteWayBack(invocation, session, record);
  if (node) {
    await step('delete-node', () => session.api.delete(nodePath(name), { uid: node.uid }));
    await session.refreshNodes();
  }
  if (observed) {
    await cleanRest(invocation, session, observed);
    await step('remove-credentials', () => destroyCredentials(observed));
  }
  const isClean = host.outcome === 'ok';
  // Before the entry goes: without it, a rerun might be unable to log in to a host that needs nothing more.
  if (isClean) await updateState(session.api, (state) => withRemoval(state, { ...record, isClean }));
  else noteWayToFinish(invocation, session, name);
  // Also when a mounted volume has blocked the cleaning, since kk would join a listed worker again.
  const { config } = session;
  if (config) {
    await step('edit-config', async () => {
      const edited = removeHosts(config, [name]);
      await saveConfig(invocation, config, edited);
      session.config = edited;
    });
  }
  if (isClean) await updateState(session.api, (state) => withoutRemovals(state, [name]));
}
