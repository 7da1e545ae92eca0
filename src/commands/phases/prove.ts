import { heldTaint, isHeldInFull } from '../../cluster/hold-marks.js';
import { dropHold, markHooksRun, releaseHold } from '../../cluster/hold.js';
import { operatorMarks } from '../../cluster/operator-marks.js';
import { freeKubelet } from '../../engines/kubelet-hold.js';
import type { ClusterNode } from '../../model/cluster.js';
import { NodejoinError } from '../../model/errors.js';
import { withoutFix, type HostReport } from '../../model/report.js';
import type { Progress } from '../../model/session.js';
import type { FailedNode } from '../../plan/cordons.js';
import { rankReferences } from '../../plan/reference.js';
import { nodeCordoned, nodeDeleted, obstacleToRelease } from '../../plan/release.js';
import { parseDuration } from '../../settings/values.js';
import { groupBy } from '../../util/collections.js';
import { mapBounded } from '../../util/concurrency.js';
import { checkSmokeJobs, verifyNodes, type Proof } from '../../verify/index.js';
import { note, reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { playbookNamedBy, playbookOf } from './held-playbook.js';
import { holdAgain } from './hold.js';
import { runHooks } from './hooks.js';
import { attemptOn, mark } from './record.js';

export interface ProveOptions {
  /** The nodes have only just joined, so their system pods may still be starting. */
  starting: boolean;
  /** Nodes to compare with that are known to answer. Others are chosen from the snapshot. */
  references?: Map<string, string>;
}

/** The session as these nodes' verification sees it. */
async function underPlaybookOf(invocation: Invocation, session: OpenSession, name: string): Promise<OpenSession> {
  const { options, report } = invocation;
  const playbook = await playbookOf(invocation, session, name);
  await checkSmokeJobs(playbook);
  const timeout = report.command === 'verify' ? options.timeout : undefined;
  const timeoutMs = timeout ? parseDuration(timeout) : playbook.verify.timeoutMs;
  return { ...session, playbook: { ...playbook, verify: { ...playbook.verify, timeoutMs } } };
}

async function dropOverriddenHold(session: OpenSession, host: HostReport, node: ClusterNode): Promise<void> {
  await freeKubelet(await session.shell(node.name));
  session.remember(await dropHold(session.api, node));
  if (session.node(node.name)?.hold) return;
  mark(host, 'release', 'done', 'Dropped the hold, since somebody had uncordoned the Node');
  host.findings.push(
    withoutFix({
      id: 'hold-overridden',
      severity: 'warning',
      summary: `Somebody uncordoned ${node.name} while it was held, so nodejoin no longer holds it.`,
      evidence: 'The Node had the nodejoin/hold annotation, but was schedulable.',
      remedy: `If its probes fail, cordon it: nodejoin verify ${node.name} --cordon`,
    }),
  );
}

/** A hook that failed has been reported, and is not due again. One that was cut off is. */
async function runAfterReleaseHooks(invocation: Invocation, session: OpenSession, node: ClusterNode): Promise<void> {
  try {
    await runHooks(invocation, session, 'after-release', { name: node.name, internalAddress: node.addresses[0] ?? '' });
  } finally {
    if (!session.run.kill.aborted) session.remember(await markHooksRun(session.api, node.name));
  }
}

async function release(invocation: Invocation, session: OpenSession, node: ClusterNode): Promise<void> {
  const { api, run, playbook } = session;
  const host = reportOn(invocation, node.name);
  // A run that has been stopped, or has lost its lock, releases nothing.
  run.stop.throwIfAborted();
  // First, since no later run would look for the drop-in on a released node.
  await freeKubelet(await session.shell(node.name));
  run.stop.throwIfAborted();
  const released = await releaseHold(api, node, playbook.hooks['after-release'][0] && playbook.source);
  session.remember(released);
  if (!released || released.hold) {
    throw new NodejoinError(`The Node ${node.name} or its hold changed while it was being released.`, {
      code: 'release-withheld',
      outcome: 'unverified',
      remedy: `Run "nodejoin add ${node.name}".`,
    });
  }
  mark(host, 'release', 'done', 'Released the Node: it now takes workloads');
  host.state = 'member';
}

function reportDeleted(host: HostReport): void {
  Object.assign(host, { state: 'abandoned', outcome: 'failed' });
  host.findings.unshift(withoutFix(nodeDeleted(host.name)));
}

/** `node` is as it was before the probes. */
async function settle(invocation: Invocation, session: OpenSession, node: ClusterNode, proof: Proof): Promise<void> {
  const host = reportOn(invocation, node.name);
  const now = session.node(node.name);
  host.probes = proof.probes;
  if (!now) return reportDeleted(host);
  if (typeof node.hold === 'object' && now.uid !== node.uid && !isHeldInFull(now)) {
    const { labels, taints } = operatorMarks(node);
    const held = node.taints.filter(({ key }) => key === heldTaint.key);
    const hold = { ...node.hold, stage: 'joining' } as const;
    await holdAgain(invocation, session, node.name, { hold, labels, taints: [...taints, ...held] });
  }

  host.findings.unshift(...proof.problems.map(withoutFix));
  const hasError = proof.problems.some(({ severity }) => severity === 'error');
  const current = now.uid === node.uid ? node : (session.node(node.name) ?? now);
  const obstacle = current.hold ? obstacleToRelease(current, proof) : hasError ? 'diagnosed' : undefined;
  const isSaid = host.findings.some(({ id }) => id === 'node-cordoned');
  if (!now.hold && now.unschedulable && !isSaid) host.findings.push(withoutFix(nodeCordoned(node.name)));
  if (obstacle) {
    if (obstacle !== 'diagnosed') host.findings.unshift(withoutFix(obstacle));
    host.outcome = 'unverified';
    return;
  }
  if (current.hold) await release(invocation, session, current);
  if (session.node(node.name)?.afterRelease) await runAfterReleaseHooks(invocation, session, current);
}

/**
 * Probes these registered nodes, and releases the held ones that pass. Gives those that failed. The lock is taken if
 * any is held, or has hooks due.
 */
export async function prove(
  invocation: Invocation,
  session: OpenSession,
  names: string[],
  { starting, references }: ProveOptions,
  progress: Progress,
): Promise<FailedNode[]> {
  const nodesNow = (): ClusterNode[] => names.flatMap((name) => session.node(name) ?? []);
  if (nodesNow().some(({ hold, afterRelease }) => hold ?? afterRelease)) await session.lock();
  for (const name of names) {
    const [host, node] = [reportOn(invocation, name), session.node(name)];
    if (typeof node?.hold === 'object' && !node.unschedulable)
      await attemptOn(invocation, host, () => dropOverriddenHold(session, host, node));
    if (node) host.state = session.node(name)?.hold ? 'held' : 'member';
    else reportDeleted(host);
  }

  const referenceOf = (node: ClusterNode): string | undefined => {
    const others = rankReferences(session.cluster.nodes, node).filter(({ name }) => name !== node.name);
    const preferred = references?.get(node.name) ?? session.playbook.reference;
    return (
      others.find(({ name }) => name === preferred) ??
      others.find(({ name }) => !names.includes(name)) ??
      others[0]
    )?.name;
  };
  const failed: FailedNode[] = [];
  for (const nodes of groupBy(nodesNow(), (node) => playbookNamedBy(node) ?? session.playbook.source).values()) {
    const under = await underPlaybookOf(invocation, session, nodes[0]?.name ?? '');
    const result = await verifyNodes(
      under,
      nodes.map(({ name }) => name),
      {
        references: new Map(nodes.map((node) => [node.name, referenceOf(node)])),
        starting,
        progress,
      },
    );
    invocation.report.findings.push(...result.clusterProblems.map(withoutFix));
    if (result.evidenceArchive) note(invocation, `The evidence is in ${result.evidenceArchive}.`);
    await session.refreshNodes();
    const proofOf = ({ name }: ClusterNode): Proof =>
      result.nodes.get(name) ?? { probes: [], waived: [], problems: [], ownFaults: [] };
    await mapBounded(nodes, (node) =>
      attemptOn(invocation, reportOn(invocation, node.name), () => settle(invocation, under, node, proofOf(node))),
    );
    for (const node of nodes.filter(({ name }) => reportOn(invocation, name).outcome === 'unverified'))
      failed.push({ name: node.name, ownFaults: proofOf(node).ownFaults });
  }
  return failed;
}
