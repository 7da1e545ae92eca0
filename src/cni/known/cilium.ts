import type { Cni } from '../../model/cluster.js';
import { known } from '../../model/fact.js';
import { commaList } from '../../util/text.js';
import { atLeast } from '../../util/versions.js';
import { countFreeBlocks, positive, sharedPools } from '../pools.js';
import type { CniProfile, CniSource, Ipam } from '../profile.js';

function tunnelOf(settings: Record<string, string>): Pick<Cni, 'transports' | 'overhead'> {
  // Cilium 1.14 split `tunnel` into `routing-mode` and `tunnel-protocol`.
  if (settings['routing-mode'] === 'native' || settings.tunnel === 'disabled') return { transports: [], overhead: 0 };
  const kind = (settings['tunnel-protocol'] ?? settings.tunnel) === 'geneve' ? 'geneve' : 'vxlan';
  const port = positive(settings['tunnel-port']) ?? (kind === 'geneve' ? 6081 : 8472);
  return { transports: [{ kind, protocol: 'udp', port }], overhead: 50 };
}

function ipamOf({ nodeIpam, list }: CniSource, settings: Record<string, string>): Ipam {
  const mode = settings.ipam ?? 'cluster-pool';
  if (mode === 'kubernetes') return nodeIpam;
  if (!mode.startsWith('cluster-pool')) return sharedPools([]);
  const pools = (['ipv4', 'ipv6'] as const).flatMap((family) =>
    commaList(settings[`cluster-pool-${family}-cidr`]).map((cidr) => ({
      cidr,
      blockSize: positive(settings[`cluster-pool-${family}-mask-size`]) ?? (family === 'ipv4' ? 24 : 120),
    })),
  );
  const nodes = known(list<{ spec?: { ipam?: { podCIDRs?: string[] } } }>('nodes'));
  const used = nodes?.flatMap(({ spec }) => spec?.ipam?.podCIDRs ?? []);
  const freeBlocks = used ? countFreeBlocks(pools, used) : { unknown: 'CiliumNodes cannot be read' };
  return { ipam: 'pool', pools, freeBlocks };
}

const kernelFloors: [cilium: string, kernel: string][] = [
  ['1.18', '5.10'],
  ['1.16', '5.4'],
  ['1.14', '4.19'],
];

export const profile: CniProfile = {
  name: 'cilium',
  title: 'Cilium',
  daemonSet: /^cilium$/,
  kinds: { nodes: '/apis/cilium.io/v2/ciliumnodes' },
  read(source) {
    const settings = source.config('cilium-config');
    const { transports, overhead } = tunnelOf(settings);
    if (settings['enable-wireguard'] === 'true') transports.push({ kind: 'wireguard', protocol: 'udp', port: 51871 });
    return { transports, overhead, ...ipamOf(source, settings) };
  },
  traces: {
    finding: 'stale-cilium-datapath',
    wording: { what: "Cilium's datapath from an earlier join", breaks: ({ kind }) => kind !== 'path', datapath: true },
    config: { file: '05-cilium.conflist', otherFiles: '05-cilium\\.conf|.*-cilium-cni\\.conf', plugin: 'cilium-cni' },
    networks: ['cilium'],
    paths: ['/run/cilium', '/var/lib/cilium', '/etc/sysctl.d/99-zzz-override_cilium.conf'],
    pins: ['/sys/fs/bpf/cilium/*', '/sys/fs/bpf/tc/globals/cilium_*'],
    links: 'cilium_.*|lxc[0-9a-f]{12}|lxc_health',
    daemons: ['cilium-agent', 'cilium'],
    routingRules: 'from all fwmark 0x[0-9a-f]+/0xf00 lookup 200[45]( proto \\w+)?',
    mounts: ['/run/cilium/cgroupv2'],
    ipsets: 'cilium_node_set_v[46]',
    chains: '(OLD_)?CILIUM_.*',
  },
  podLink: 'lxc0',
  bridged: false,
  unmanagedLinks: ['lxc*', 'cilium_*'],
  bringsPlugins: true,
  marks: 'node\\.cilium\\.io/.*',
  // Red Hat's 4.18 carries what it needs of later kernels.
  kernelFloor: (version, kernel) =>
    kernel.includes('.el8') ? undefined : (kernelFloors.find(([from]) => atLeast(version, from))?.[1] ?? '4.9.17'),
  rpFilter: (mode) => (mode === '1' ? 'warning' : undefined),
  refusals: [
    {
      id: 'pod-cidr-exhausted',
      pattern: /required IPv[46] (PodCIDR not available|pod CIDR not present)/,
      // A healthy agent says this too while it starts, and then goes on.
      onlyAsLastWord: true,
      what: 'got no range of pod addresses',
      step: "Check that cilium-operator runs; delete Nodes that are gone for good, or add to Cilium's address pools.",
    },
  ],
};
