// What each part of a node leaves on a host. Another CNI is one more entry.
// Patterns match a whole name. Those for chains and rules also run in awk, so they keep to plain POSIX syntax.

export type LeftoverFinding =
  | 'stale-bridge'
  | 'stale-cni-conf'
  | 'stale-ipam'
  | 'stale-kubelet-state'
  | 'stale-cilium-datapath'
  | 'stale-proxy-rules'
  | 'stale-calico-identity';

export interface Component {
  name: string;
  /** Where its links, routes and state files are reported. */
  finding: LeftoverFinding;
  /** How its file in /etc/cni/net.d is known: by the name it usually has, by other names, or by its plugin. */
  config?: { file: string; otherFiles?: string; plugin: string };
  /** Names of its CNI networks, under which the plugins keep leases, results and host-port rules. */
  networks?: string[];
  /** Shell patterns. */
  paths?: string[];
  links?: string;
  /** Its programs, units and containers where it runs without Kubernetes. With one of them there, all of it is in use. */
  daemons?: string[];
  /** Links and paths that it shares with other software. They are its own only beside another trace of it. */
  shared?: { links?: string; paths?: string[]; rules?: string; unlessHostRuns?: string };
  /** A link that the kernel will not delete, from which only pod addresses are taken. */
  tunnel?: string;
  /** Routing protocols of the routes to pod ranges that outlast its links; `boot` is the kernel's default. */
  routeProtocols?: string[];
  routingRules?: string;
  mounts?: string[];
  ipsets?: string;
  chains?: string;
  /** Its rules in other owners' chains, besides jumps to its own. It matches any part of a rule. */
  rules?: string;
  nftTables?: string[];
}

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
  {
    name: 'calico',
    finding: 'stale-calico-identity',
    config: { file: '10-calico.conflist', otherFiles: 'calico-kubeconfig|10-canal\\.conflist', plugin: 'calico' },
    networks: ['k8s-pod-network'],
    paths: ['/var/lib/calico', '/run/calico', '/var/log/calico', ...cniState('k8s-pod-network')],
    shared: { paths: ['/etc/calico', '/run/nodeagent'] },
    links: 'cali[0-9a-f]{11}|vxlan(-v6)?\\.calico|wireguard\\.cali|wg-v6\\.cali',
    daemons: ['calico-node', 'calico-felix'],
    tunnel: 'tunl0',
    routeProtocols: ['bird', '80'],
    mounts: ['/run/calico/cgroup'],
    ipsets: 'cali[46]0.*',
    chains: 'cali-.*',
    rules: '--comment "?cali:',
  },
  {
    name: 'flannel',
    finding: 'stale-bridge',
    config: { file: '10-flannel.conflist', otherFiles: '10-flannel\\.conf', plugin: 'flannel' },
    networks: ['cbr0'],
    paths: ['/run/flannel', '/var/lib/cni/flannel', ...cniState('cbr0')],
    shared: { paths: ['/etc/flannel'] },
    links: 'cni0|flannel(-v6)?\\.[0-9]+|flannel-wg(-v6)?|flannel\\.ipip',
    daemons: ['flanneld', 'flannel'],
    routeProtocols: ['boot'],
    chains: 'FLANNEL-.*',
    rules: '--comment "flanneld (masq|forward)"',
    nftTables: ['flannel-ipv4', 'flannel-ipv6'],
  },
  {
    name: 'cilium',
    finding: 'stale-cilium-datapath',
    config: { file: '05-cilium.conflist', otherFiles: '05-cilium\\.conf|.*-cilium-cni\\.conf', plugin: 'cilium-cni' },
    networks: ['cilium'],
    paths: ['/run/cilium', '/var/lib/cilium', '/etc/sysctl.d/99-zzz-override_cilium.conf', ...cniState('cilium')],
    links: 'cilium_.*|lxc[0-9a-f]{12}|lxc_health',
    daemons: ['cilium-agent', 'cilium'],
    routingRules: 'from all fwmark 0x[0-9a-f]+/0xf00 lookup 200[45]( proto \\w+)?',
    mounts: ['/run/cilium/cgroupv2'],
    ipsets: 'cilium_node_set_v[46]',
    chains: '(OLD_)?CILIUM_.*',
  },
  {
    name: 'kube-ovn',
    finding: 'stale-bridge',
    config: { file: '01-kube-ovn.conflist', otherFiles: '00-kube-ovn\\.conflist', plugin: 'kube-ovn' },
    networks: ['kube-ovn'],
    paths: ['/var/log/kube-ovn', ...cniState('kube-ovn')],
    shared: {
      links: 'br-int|mirror0|genev_sys_6081|[0-9a-f]{12}_h',
      paths: ['/run', '/var/log', '/etc/origin'].flatMap((folder) => [`${folder}/openvswitch`, `${folder}/ovn`]),
      unlessHostRuns: 'ovs-vswitchd',
    },
    links: 'ovn0',
    ipsets: 'ovn[46]0.*',
    chains: 'OVN-.*',
    rules: '--match-set ovn[46]0',
  },
  {
    name: 'weave',
    finding: 'stale-bridge',
    config: { file: '10-weave.conflist', otherFiles: '10-weave\\.conf', plugin: 'weave-net' },
    networks: ['weave'],
    paths: ['/var/lib/weave', '/etc/weave.env', ...cniState('weave')],
    links: 'weave|vxlan-6784|vethwe.*',
    daemons: ['weaver', 'weave'],
    ipsets: 'weave-.*',
    chains: 'WEAVE(-.*)?',
  },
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
