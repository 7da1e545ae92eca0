// What `remove` will do to each host, and what that costs.
import { describeMarks, operatorMarks } from '../../cluster/operator-marks.js';
import { readWorkloads } from '../../removal/workloads.js';
import { readState, type UnfinishedRemoval } from '../../expansion/state.js';
import { configDiff, removeHosts } from '../../kubekey-config/index.js';
import type { ClusterNode } from '../../model/cluster.js';
import { known } from '../../model/fact.js';
import { withoutFix, type ActionRecord, type HostReport } from '../../model/report.js';
import { fullName } from '../../placement/pods.js';
import { hostState } from '../../plan/host-state.js';
import { decide } from '../../plan/policy.js';
import { judgeRemoval } from '../../plan/removal.js';
import { costsOf, type Cost, type Leaver } from '../../removal/cost.js';
import { readDisks, unseenDisks } from '../../removal/disks.js';
import { judgeCost, type Consent } from '../../removal/judge-cost.js';
import type { Disks } from '../../removal/local-data.js';
import { addressOf } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { policyOf } from '../workspace.js';
import { judgeCleaning } from './clean-host.js';
import { eviction } from './confirm.js';
import { observeHosts, type Observed } from './observe.js';
import { noteWayBack } from './way-back.js';

export interface Removal {
  name: string;
  /** Undefined with --unreachable, or if an earlier run has cleaned the host. */
  observed: Observed | undefined;
  record: UnfinishedRemoval;
  disks: Disks;
  /** Undefined if there is no Node. */
  cost?: Cost;
}

const isListed = ({ config }: OpenSession, name: string): boolean =>
  config?.hosts.some((host) => host.name === name) ?? false;

/** For a host that is left as it is because of others in the same command. */
export function leaveOut(host: HostReport, because: string[]): void {
  host.outcome = 'blocked';
  host.findings.push(
    withoutFix({
      id: 'removal-stopped',
      severity: 'warning',
      summary: `${host.name} was not removed, since ${listOf(because)} could not be.`,
      evidence: '',
      remedy: `Mend that and run the same command again, or leave ${listOf(because)} out.`,
    }),
  );
}

function noteStranger(host: HostReport): void {
  host.findings.push(
    withoutFix({
      id: 'node-unknown',
      severity: 'warning',
      summary: `${host.name} is neither a Node nor in the config.`,
      evidence: '',
      // Only `clean` touches a host that is nobody's here.
      remedy: `To remove what an earlier join left on it, run "nodejoin clean ${host.name}".`,
    }),
  );
}

function recordOf(name: string, node: ClusterNode | undefined, observed: Observed | undefined): UnfinishedRemoval {
  const machine = known(observed?.facts.system)?.machineId;
  return {
    name,
    ...(machine && { machine }),
    ...(node ? { addresses: node.addresses, ...operatorMarks(node) } : { labels: {}, taints: [] }),
  };
}

/** Undefined if this host may not be removed, whatever runs on it. */
async function examine(
  invocation: Invocation,
  session: OpenSession,
  name: string,
  unfinished: UnfinishedRemoval | undefined,
): Promise<Removal | undefined> {
  const { options } = invocation;
  const host = reportOn(invocation, name);
  const node = session.node(name);
  const earlier = node ? undefined : unfinished;
  if (earlier?.addresses) session.formerAddresses.set(name, earlier.addresses);
  const needsLogin = !options.unreachable && !earlier?.isClean;
  const [observed] = needsLogin ? await observeHosts(invocation, session, [name]) : [];
  if (needsLogin && !observed) {
    for (const finding of host.findings) finding.remedy += ' If the host is gone for good, use --unreachable.';
    return undefined;
  }
  const standing = observed && hostState(observed.spec, observed.facts, session.cluster);
  const problems = judgeRemoval({
    name,
    node,
    roles: session.config?.hosts.find((entry) => entry.name === name)?.roles ?? [],
    machine: standing && {
      ...standing,
      id: known(observed.facts.system)?.machineId,
      addresses: known(observed.facts.network)?.links.flatMap((link) => link.addresses.map(addressOf)) ?? [],
    },
    formerMachine: earlier?.machine,
  });
  host.state = standing?.state ?? 'unknown';
  host.findings = problems.map(withoutFix);
  if (!problems.some(({ severity }) => severity === 'error'))
    return { name, observed, record: earlier ?? recordOf(name, node, observed), disks: unseenDisks };
  host.outcome = 'blocked';
  return undefined;
}

function consentOf({ options, ui }: Invocation): Consent {
  return {
    // --yes agrees to a removal, not to a loss of data that its giver never saw listed.
    localData: options.deleteLocalData ?? (!options.yes && ui.ask !== undefined),
    volumes: options.deleteVolumes ?? false,
  };
}

function leaversOf(session: OpenSession, removals: Removal[]): Leaver[] {
  return removals.flatMap(({ name, disks }) => {
    const node = session.node(name);
    return node ? { node, disks } : [];
  });
}

async function weigh(invocation: Invocation, session: OpenSession, removals: Removal[]): Promise<void> {
  const withNodes = removals.filter(({ name }) => session.node(name));
  if (withNodes.length === 0) return;
  const workloads = await readWorkloads(session);
  for (const removal of withNodes)
    if (removal.observed) removal.disks = await readDisks(session, removal.name, workloads);
  const costs = costsOf(leaversOf(session, removals), session.cluster.nodes, workloads);
  const policy = policyOf(invocation.options, session.playbook);
  for (const removal of removals) {
    const [node, cost] = [session.node(removal.name), costs.get(removal.name)];
    if (!node || !cost) continue;
    removal.cost = cost;
    const host = reportOn(invocation, removal.name);
    const { findings, blocked } = decide(judgeCost(node, cost, consentOf(invocation)), policy);
    host.findings.push(...findings);
    if (blocked) host.outcome = 'blocked';
  }
}

function actionsOf(
  invocation: Invocation,
  session: OpenSession,
  { name, observed, record, cost }: Removal,
): ActionRecord[] {
  const node = session.node(name);
  const membership = known(observed?.facts.membership);
  const hasKubelet = observed && (node ?? membership?.credentials ?? membership?.kubeletRunning);
  const hasLeftovers = observed && (node ?? judgeCleaning(invocation, session, observed).actions[0]);
  const drained = cost && [
    ...cost.evicted.map((pod) => eviction + fullName(pod)),
    ...cost.scratch.map((data) => `lose ${data}`),
    ...cost.volumes.map(({ description }) => `leave behind ${description}`),
  ];
  const steps: [isNeeded: unknown, id: string, summary: string, items?: string[]][] = [
    [node && !node.unschedulable, 'cordon', 'Cordon the Node'],
    [node, 'drain', 'Drain the Node', drained],
    [hasKubelet, 'stop-kubelet', 'Stop the kubelet, so that it cannot register again'],
    [node, 'delete-node', 'Delete the Node', describeMarks(record).map((mark) => `with the ${mark}`)],
    [hasLeftovers, 'clean-leftovers', 'Remove what Kubernetes and the CNI left, keeping a backup'],
    [observed, 'remove-credentials', "Destroy this cluster's credentials on the host, and in its backups"],
    [isListed(session, name), 'edit-config', `Take it out of ${session.config?.path}`],
  ];
  return steps.flatMap(([isNeeded, id, summary, items]) => (isNeeded ? { id, status: 'planned', summary, items } : []));
}

/** Observes and judges, and writes the result into the report. If any host is blocked, none is removed. */
export async function planRemovals(invocation: Invocation, session: OpenSession, names: string[]): Promise<Removal[]> {
  const { options, report } = invocation;
  const state = await readState(session.api);
  const removals: Removal[] = [];
  for (const name of names) {
    const host = Object.assign(reportOn(invocation, name), { outcome: 'ok', findings: [], actions: [] });
    const unfinished = state.removals.find((removal) => removal.name === name);
    if (!session.node(name) && !isListed(session, name) && !unfinished) {
      noteStranger(host);
      continue;
    }
    const removal = await examine(invocation, session, name, unfinished);
    if (removal) removals.push(removal);
  }
  await weigh(invocation, session, removals);

  const stopped = names.filter((name) => reportOn(invocation, name).outcome !== 'ok');
  const possible = removals.map(({ name }) => reportOn(invocation, name)).filter(({ outcome }) => outcome === 'ok');
  report.configDiff = undefined;
  if (stopped.length > 0 && !options.check) {
    for (const host of possible) leaveOut(host, stopped);
    return [];
  }
  for (const removal of removals) reportOn(invocation, removal.name).actions = actionsOf(invocation, session, removal);
  const listed = removals.map(({ name }) => name).filter((name) => isListed(session, name));
  if (session.config && listed.length > 0)
    report.configDiff = configDiff(session.config, removeHosts(session.config, listed));
  if (options.check) for (const { record } of removals) noteWayBack(invocation, session, record);
  return removals;
}
