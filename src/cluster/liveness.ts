import type { Lease } from 'kubernetes-types/coordination/v1.js';
import type { ClusterNode } from '../model/cluster.js';
import type { KubeApi } from '../model/kube-api.js';

const nodeLeases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';

/** Sets `dead` on each silent Node whose Lease has lapsed: a kubelet that comes back renews that before it reports. */
export async function withDeaths(api: KubeApi, nodes: ClusterNode[]): Promise<ClusterNode[]> {
  if (!nodes.some(({ silent, registered }) => silent && registered)) return nodes;
  const leases = new Map((await api.list<Lease>(nodeLeases)).map(({ metadata, spec }) => [metadata?.name, spec]));
  const renewed = ({ name }: ClusterNode): number => Date.parse(leases.get(name)?.renewTime ?? '') || 0;
  // The control plane's own kubelets tell its time; the bastion's may differ.
  const now = Math.max(0, ...nodes.filter((node) => node.controlPlane && node.ready).map(renewed)) || Date.now();
  const hasLapsed = (node: ClusterNode): boolean =>
    renewed(node) + (leases.get(node.name)?.leaseDurationSeconds ?? 0) * 1000 < now;
  return nodes.map((node) => (node.silent && hasLapsed(node) ? { ...node, dead: true } : node));
}
