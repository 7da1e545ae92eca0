import type { ClusterSnapshot } from '../../model/cluster.js';
import { familyOf, inCidr } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import type { NodeView } from '../cluster-reader.js';
import { type SystemPod, troubleOf } from '../node-pods.js';
import { type Attempt, type Observation, failed, notApplicable, observed, passed } from '../observation.js';

export function judgeReady(node: NodeView): Observation {
  if (node.ready) return passed('node-ready', 'the kubelet reports Ready');
  return failed('node-ready', node.complaints.join('; ') || 'the kubelet has not reported yet');
}

function stateOf({ pod, ready }: SystemPod): string {
  if (!pod) return 'no pod on this node';
  return ready ? 'ready' : troubleOf(pod);
}

export function judgeSystemPods(system: SystemPod[]): Observation {
  if (system.length === 0) return passed('system-pods', 'the cluster runs no CNI, proxy or DNS cache pod on this node');
  const attempts = system.map((entry): Attempt => ({
    subject: entry.pod?.metadata?.name ?? entry.daemonSet,
    ending: entry.ready ? 'ok' : 'error',
    note: stateOf(entry),
  }));
  return observed('system-pods', attempts, `${listOf(system.map(({ daemonSet }) => daemonSet))} ready`);
}

/** A CNI may take addresses from its own pools, whatever the Node's `podCIDRs` say. None if a peer's pod belies them. */
export function podRangesOf(
  { cni, podCidrs }: ClusterSnapshot,
  node: NodeView,
  peerAddresses: string[] = [],
): string[] {
  if (cni.ipam === 'node' && node.podCidrs.length > 0) return node.podCidrs;
  const ranges = cni.pools.length > 0 ? cni.pools.map(({ cidr }) => cidr) : podCidrs;
  return outsideOf(ranges, peerAddresses).length > 0 ? [] : ranges;
}

function outsideOf(ranges: string[], addresses: string[]): string[] {
  return addresses.filter((address) => {
    const own = ranges.filter((range) => familyOf(range) === familyOf(address));
    return own.length > 0 && !own.some((range) => inCidr(address, range));
  });
}

/** `peerAddresses` are those of a pod on the reference node, which show the families that pods get. */
export function judgeAddress(ranges: string[], addresses: string[], peerAddresses: string[]): Observation {
  const outside = outsideOf(ranges, addresses);
  const duplicates = addresses.filter((address) => peerAddresses.includes(address));
  const lacking = peerAddresses.map(familyOf).find((family) => !addresses.some((own) => familyOf(own) === family));
  if (outside.length > 0) return failed('pod-address', `${listOf(outside)} is outside ${listOf(ranges)}`);
  if (duplicates.length > 0) return failed('pod-address', `a pod on another node has ${listOf(duplicates)} too`);
  if (lacking) return failed('pod-address', `the pod has no IPv${lacking} address, while pods on other nodes do`);
  if (ranges.length === 0) return notApplicable('pod-address', 'the cluster does not say which range pods use');
  return passed('pod-address', `${listOf(addresses)} is in ${listOf(ranges)}`);
}
