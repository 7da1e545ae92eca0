// Where evicted pods could go: the scheduler's hard rules, played through on the nodes that stay.
import type { PersistentVolume, Pod, PodAffinityTerm } from 'kubernetes-types/core/v1.js';
import type { ClusterNode } from '../model/cluster.js';
import { groupBy } from '../util/collections.js';
import { listOf } from '../util/text.js';
import { amountOf, containersOf, isFinished, namesItsNode, requestOf, resourcesOf, totalRequest } from './pods.js';
import { allowsNode, matchesLabels, repellingTaint, selectsNode } from './selectors.js';

interface Site {
  node: ClusterNode;
  pods: Pod[];
  /** What is left of each resource that has been asked about. */
  free: Map<string, number>;
}

export interface Mover {
  pod: Pod;
  volumes: PersistentVolume[];
}

export interface Stranded {
  pod: Pod;
  why: string;
}

// Millicores do not add up exactly in floating point.
const slack = 1e-9;

function freeOn({ node, pods, free }: Site, resource: string): number {
  const left = free.get(resource) ?? amountOf(node.allocatable, resource) - totalRequest(pods, resource);
  free.set(resource, left);
  return left;
}

function hostPortsOf(pod: Pod): string[] {
  return containersOf(pod).flatMap(({ ports = [] }) =>
    ports.flatMap(({ hostPort, protocol = 'TCP' }) => (hostPort ? `${hostPort}/${protocol}` : [])),
  );
}

const attractions = ({ spec }: Pod): PodAffinityTerm[] =>
  spec?.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const aversions = ({ spec }: Pod): PodAffinityTerm[] =>
  spec?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];

/** A namespace selector is taken to mean all namespaces. */
function means(term: PodAffinityTerm, owner: Pod, { metadata }: Pod): boolean {
  const namespaces = term.namespaces ?? [owner.metadata?.namespace];
  const isInScope = Boolean(term.namespaceSelector) || namespaces.includes(metadata?.namespace);
  return isInScope && matchesLabels(term.labelSelector, metadata?.labels);
}

/** For one pod, a test of whether other pods keep it off a node, by its affinity rules or by theirs. */
function neighbourRules(pod: Pod, sites: Site[]): (node: ClusterNode) => string | undefined {
  const near = (key: string, other: ClusterNode) => (node: ClusterNode) =>
    node.labels[key] !== undefined && node.labels[key] === other.labels[key];
  const residents = sites.flatMap(({ node, pods }) =>
    pods.filter(({ metadata }) => !metadata?.deletionTimestamp).map((other) => ({ node, other })),
  );
  const shunned = residents.flatMap(({ node, other }) =>
    [
      ...aversions(pod).filter((term) => means(term, pod, other)),
      ...aversions(other).filter((term) => means(term, other, pod)),
    ].map(({ topologyKey }) => near(topologyKey, node)),
  );
  const sought = attractions(pod).flatMap((term) => {
    const friends = residents.filter(({ other }) => means(term, pod, other));
    // The first of a group that wants to be together may go anywhere.
    if (friends.length === 0 && means(term, pod, pod)) return [];
    return [friends.map(({ node }) => near(term.topologyKey, node))];
  });
  return (node) => {
    if (shunned.some((isNear) => isNear(node))) return 'a pod anti-affinity rule';
    return sought.every((places) => places.some((isNear) => isNear(node))) ? undefined : 'its pod affinity';
  };
}

/** What keeps a pod off a node, whatever else runs there. */
function fixedObstacle({ pod, volumes }: Mover, node: ClusterNode): string | undefined {
  if (!selectsNode(pod, node)) return 'its node selector or affinity';
  if (!node.ready) return 'not Ready';
  if (node.unschedulable) return node.hold ? 'held' : 'cordoned';
  const taint = repellingTaint(pod, node.taints);
  if (taint) return `the taint ${taint.key}`;
  const volume = volumes.find(({ spec }) => !allowsNode(spec?.nodeAffinity?.required, node));
  return volume && `the node affinity of the volume ${volume.metadata?.name}`;
}

function lackOfRoom(pod: Pod, site: Site): string | undefined {
  const lacking = [...resourcesOf(pod), 'pods'].find((name) => requestOf(pod, name) > freeOn(site, name) + slack);
  if (lacking) return lacking === 'pods' ? 'too many pods' : `too little ${lacking}`;
  const port = hostPortsOf(pod).find((own) => site.pods.some((other) => hostPortsOf(other).includes(own)));
  return port && `the host port ${port} is taken`;
}

/** Settles the pod on the roomiest node that takes it, as the scheduler would; else says what stands against each. */
function settle(mover: Mover, sites: Site[]): string | undefined {
  const { pod } = mover;
  if (namesItsNode(pod)) return `its template names the node ${pod.spec?.nodeName}`;
  const neighbourObstacle = neighbourRules(pod, sites);
  const byObstacle = groupBy(
    sites,
    (site) => fixedObstacle(mover, site.node) ?? lackOfRoom(pod, site) ?? neighbourObstacle(site.node),
  );
  const [home] = byObstacle.get(undefined)?.sort((a, b) => freeOn(b, 'memory') - freeOn(a, 'memory')) ?? [];
  if (home) {
    home.pods.push(pod);
    home.free.clear();
    return undefined;
  }
  const namesOf = (group: Site[]): string[] => group.map(({ node }) => node.name);
  return [...byObstacle].map(([why, group]) => `${listOf(namesOf(group), 3)}: ${why}`).join('; ') || 'no node is left';
}

/** The movers that none of the `staying` nodes would take. */
export function strandedAmong(movers: Mover[], staying: ClusterNode[], pods: Pod[]): Stranded[] {
  // A pod of negative priority is there to give way.
  const counts = (pod: Pod): boolean => !isFinished(pod) && (pod.spec?.priority ?? 0) >= 0;
  const onNode = groupBy(pods.filter(counts), ({ spec }) => spec?.nodeName);
  const sites = staying.map((node): Site => ({ node, pods: onNode.get(node.name) ?? [], free: new Map() }));
  // The choosy and the large go first, so that the order alone strands none.
  let waiting = movers
    .filter(({ pod }) => counts(pod))
    .map((mover) => ({ ...mover, choices: staying.filter((node) => !fixedObstacle(mover, node)).length, why: '' }))
    .sort((a, b) => a.choices - b.choices || requestOf(b.pod, 'memory') - requestOf(a.pod, 'memory'));
  // Again while any has settled, since another may have been waiting for it as a neighbour.
  for (let before = Infinity; waiting.length < before;) {
    before = waiting.length;
    waiting = waiting.map((mover) => ({ ...mover, why: settle(mover, sites) ?? '' })).filter(({ why }) => why);
  }
  return waiting.map(({ pod, why }) => ({ pod, why }));
}
