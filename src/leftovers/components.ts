// What each part of a node leaves on a host.
import type { LeftoverFinding, Traces } from '../cni/profile.js';
import { profiles } from '../cni/profiles.js';
import { isNamed } from '../util/text.js';

export type Component = Traces & { name: string; title?: string; finding: LeftoverFinding };

function cniState(network: string): string[] {
  return [
    `/var/lib/cni/networks/${network}`,
    `/var/lib/cni/results/${network}-${'[0-9a-f]'.repeat(32)}*`,
    `/var/lib/cni/cache/results/${network}-${'[0-9a-f]'.repeat(32)}*`,
  ];
}

const kubeletEntries = [
  'pki',
  'config.yaml',
  'instance-config.yaml',
  'kubeadm-flags.env',
  'cpu_manager_state',
  'memory_manager_state',
  'dra_manager_state',
  'pod_status_manager_state',
  'allocated_pods_state',
  'actuated_pods_state',
  'device-plugins',
  'pod-resources',
  'plugins_registry',
  'plugins',
  'pods',
];

export const components: Component[] = [
  {
    name: 'kubelet',
    finding: 'stale-kubelet-state',
    // Entry by entry: the folders may be disks, or hold the operator's own files.
    paths: [
      '/etc/kubernetes/kubelet.conf',
      '/etc/kubernetes/bootstrap-kubelet.conf',
      '/etc/kubernetes/kubeadm-config.yaml',
      '/etc/kubernetes/pki/ca.crt',
      '/etc/kubernetes/manifests/haproxy.yaml',
      '/etc/kubekey/haproxy',
      '/etc/systemd/system/kubelet.service',
      '/etc/systemd/system/kubelet.service.d/10-kubeadm.conf',
      ...kubeletEntries.map((entry) => `/var/lib/kubelet/${entry}`),
      '/var/lib/dockershim/sandbox',
      '/var/lib/cri-dockerd/sandbox/*',
      '/var/log/pods/*_*_*',
    ],
  },
  ...profiles.map(({ name, title, traces }): Component => {
    const paths = [...(traces.paths ?? []), ...(traces.networks ?? []).flatMap(cniState)];
    return { name, title, finding: 'stale-bridge', ...traces, paths };
  }),
  {
    name: 'kube-proxy',
    finding: 'stale-proxy-rules',
    links: 'kube-ipvs0',
    ipsets: 'KUBE-.*',
    // The kubelet's own three chains have this prefix too.
    chains: 'KUBE-.*',
    nftTables: ['kube-proxy'],
  },
  {
    name: 'nodelocaldns',
    finding: 'stale-proxy-rules',
    links: 'nodelocaldns',
    rules: '-[sd] 169[.]254[.]2[05][.]10/32 .*-j (NOTRACK|CT --notrack)',
    shared: { rules: '-[sd] 169[.]254[.]2[05][.]10/32 -p (tcp|udp) .*--[sd]port 53 .*-j ACCEPT' },
  },
];

/** Whose a rule is: it is in that component's table or chain, jumps to its chain, or is marked as its. */
export function ruleOwner(found: {
  rule: string;
  chain: string;
  target?: string;
  nftTable?: string;
}): Component | undefined {
  const { rule, chain, target = chain, nftTable } = found;
  return components.find(({ chains, rules, nftTables }) =>
    nftTable
      ? nftTables?.includes(nftTable)
      : isNamed(chain, chains) || isNamed(target, chains) || (rules && new RegExp(rules).test(rule)),
  );
}
