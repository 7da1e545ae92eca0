// Whether the cluster is short of memory or CPU, and whether a given spare would help.
import type { Pod } from 'kubernetes-types/core/v1.js';
import type { ClusterNode } from '../model/cluster.js';
import type { SystemFacts } from '../model/facts.js';
import type { Taint } from '../model/hosts.js';
import { workerLabel } from '../model/kubekey.js';
import type { Expansion } from '../model/settings.js';
import {
  amountOf,
  fullName,
  isFinished,
  isOfDaemonSet,
  requestOf,
  resourcesOf,
  totalRequest,
} from '../placement/pods.js';
import { matchesLabels, repellingTaint, repels, selectsNode } from '../placement/selectors.js';
import { groupBy } from '../util/collections.js';

type Resource = 'memory' | 'cpu';

export interface Shortage {
  /** Set when requests are above their share, in words. */
  crowded?: string;
  /** Pods that have waited long enough for memory or CPU. */
  starved: Pod[];
  /** The Ready nodes, which show how much of a new one will be left for workloads. */
  peers: { node: ClusterNode; daemons: Pod[] }[];
}

export interface Spare {
  name: string;
  labels: Record<string, string>;
  taints: Taint[];
  /** Undefined until the host has been logged in to. */
  system?: Pick<SystemFacts, 'cpus' | 'memoryBytes' | 'arch'>;
}

const architectures = ['amd64', 'arm64'];

function isStarved({ metadata, spec, status }: Pod, since: number): boolean {
  const scheduling = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (spec?.nodeName || metadata?.deletionTimestamp || status?.nominatedNodeName) return false;
  return (
    /Insufficient (memory|cpu)\b/.test(scheduling?.message ?? '') &&
    Date.parse(scheduling?.lastTransitionTime ?? '') <= since
  );
}

export function shortageOf(nodes: ClusterNode[], pods: Pod[], limits: Expansion['spares'], now: Date): Shortage {
  // Room on a tainted or cordoned node is of no use to ordinary workloads.
  const open = nodes.filter(({ ready, unschedulable, taints }) => ready && !unschedulable && !taints.some(repels));
  const names = new Set(open.map(({ name }) => name));
  const running = pods.filter((pod) => !isFinished(pod));
  const placed = running.filter(({ spec }) => names.has(spec?.nodeName ?? ''));
  const crowding = (resource: Resource, title: string, limit: number): string | undefined => {
    const allocatable = open.reduce((total, node) => total + amountOf(node.allocatable, resource), 0);
    const share = totalRequest(placed, resource) / allocatable;
    return share > limit ? `${Math.round(share * 100)}% of the allocatable ${title} is requested` : undefined;
  };
  const daemonsOn = groupBy(running.filter(isOfDaemonSet), ({ spec }) => spec?.nodeName);
  return {
    crowded: crowding('memory', 'memory', limits.memoryAbove) ?? crowding('cpu', 'CPU', limits.cpuAbove),
    starved: pods.filter((pod) => isStarved(pod, now.getTime() - limits.pendingForMs)),
    peers: nodes.filter(({ ready }) => ready).map((node) => ({ node, daemons: daemonsOn.get(node.name) ?? [] })),
  };
}

const least = (numbers: number[]): number => (numbers.length > 0 ? Math.min(...numbers) : 0);

/** How much of a resource the spare would have for workloads. */
function offerOf({ system, labels }: Spare, resource: string, peers: Shortage['peers']): number {
  if (resource === 'ephemeral-storage') return Infinity;
  const left = ({ node, daemons }: Shortage['peers'][number]): number =>
    amountOf(node.allocatable, resource) - totalRequest(daemons, resource);
  if (resource !== 'memory' && resource !== 'cpu') {
    // Only a node's device plugin can count these, so the workers that have the spare's labels stand for it.
    const alike = peers.filter(({ node }) => !node.controlPlane && matchesLabels({ matchLabels: labels }, node.labels));
    return least(alike.map(left));
  }
  if (!system) return Infinity;
  const overhead = least(
    peers.map((peer) => amountOf(peer.node.capacity ?? peer.node.allocatable, resource) - left(peer)),
  );
  return (resource === 'memory' ? system.memoryBytes : system.cpus) - overhead;
}

function selects(pod: Pod, { name, labels: own, system }: Spare): boolean {
  return (system ? [system.arch] : architectures).some((arch) => {
    const platform = ['kubernetes.io', 'beta.kubernetes.io'].flatMap((domain): [string, string][] => [
      [`${domain}/os`, 'linux'],
      [`${domain}/arch`, arch],
    ]);
    const labels = { 'kubernetes.io/hostname': name, [workerLabel]: '', ...Object.fromEntries(platform), ...own };
    return selectsNode(pod, { name, labels });
  });
}

/** The starved pods that this spare could take, each on its own. */
export function podsFor({ starved, peers }: Shortage, spare: Spare): Pod[] {
  return starved.filter(
    (pod) =>
      !repellingTaint(pod, spare.taints) &&
      selects(pod, spare) &&
      resourcesOf(pod).every((resource) => requestOf(pod, resource) <= offerOf(spare, resource, peers)),
  );
}

/** Why this spare should join; undefined if it would relieve nothing. */
export function reasonToJoin(shortage: Shortage, spare: Spare): string | undefined {
  const [pod] = podsFor(shortage, spare);
  if (pod) return `the pod ${fullName(pod)} is Pending for lack of memory or CPU`;
  return spare.taints.some(repels) ? undefined : shortage.crowded;
}
