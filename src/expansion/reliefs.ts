// Whether a spare helped the Pending pods that it joined for.
import type { Pod } from 'kubernetes-types/core/v1.js';
import type { ClusterNode } from '../model/cluster.js';
import { amountOf, belongsToNode, requestOf, resourcesOf, totalRequest } from '../placement/pods.js';
import { sha256Hex } from '../util/sha256.js';
import type { Relief } from './state.js';

/** What a pod asks of a node. Replicas share it, and so does a pod that is made again under another name. */
export function demandOf(pod: Pod): string {
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints, volumes = [] } = pod.spec ?? {};
  const requests = resourcesOf(pod).map((resource) => [resource, requestOf(pod, resource)]);
  const claims = volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
  const parts = [
    pod.metadata?.namespace,
    requests,
    nodeSelector,
    affinity,
    tolerations,
    topologySpreadConstraints,
    claims,
  ];
  return sha256Hex(JSON.stringify(parts)).slice(0, 16);
}

/** The node is large enough for the pod, but other workloads got there first. */
function isCrowdedOut(pod: Pod, node: ClusterNode, residents: Pod[]): boolean {
  const fitsBeside = (others: Pod[]): boolean =>
    resourcesOf(pod).every((name) => totalRequest([pod, ...others], name) <= amountOf(node.allocatable, name));
  return fitsBeside(residents.filter(belongsToNode)) && !fitsBeside(residents);
}

/** Those whose pods still wait, for a reason that one more spare would not take away. */
export function openReliefs(reliefs: Relief[], nodes: ClusterNode[], pods: Pod[]): Relief[] {
  if (reliefs.length === 0) return reliefs;
  const waiting = new Map(pods.filter(({ spec }) => !spec?.nodeName).map((pod) => [demandOf(pod), pod]));
  return reliefs.filter(({ spare, demand }) => {
    const [pod, node] = [waiting.get(demand), nodes.find(({ name }) => name === spare)];
    const residents = pods.filter(({ spec }) => spec?.nodeName === spare);
    if (!pod || residents.some((resident) => demandOf(resident) === demand)) return false;
    return !node || !isCrowdedOut(pod, node, residents);
  });
}
