import type { AddressPool, Transport } from '../../model/cluster.js';
import { known, UnknownFact } from '../../model/fact.js';
import type { Link } from '../../model/facts.js';
import { addressOf, familyOf, inCidr } from '../../util/ip.js';
import { atLeast } from '../../util/versions.js';
import { countFreeBlocks, positive } from '../pools.js';
import type { CniProfile, CniSource, HostLinks } from '../profile.js';

type IpPool = { cidr: string; blockSize?: number; ipipMode?: string; vxlanMode?: string; disabled?: boolean };
type Felix = { vxlanPort?: number; wireguardEnabled?: boolean; wireguardListeningPort?: number };

const group = '/apis/crd.projectcalico.org/v1';

function specsOf<Spec>({ list }: CniSource, kind: string, name?: string): Spec[] {
  const objects = known(list<{ metadata: { name: string }; spec?: Spec }>(kind)) ?? [];
  return objects.filter((object) => !name || object.metadata.name === name).flatMap(({ spec }) => spec ?? []);
}

/** With Calico's etcd datastore there are no pool objects, but calico-node's variables made the first pool. */
function firstPool(source: CniSource): IpPool[] {
  const env = (name: string): string | undefined => source.env(`CALICO_IPV4POOL_${name}`);
  const cidr = env('CIDR') ?? source.nodeIpam.pools[0]?.cidr;
  return cidr ? [{ cidr, blockSize: positive(env('BLOCK_SIZE')), ipipMode: env('IPIP'), vxlanMode: env('VXLAN') }] : [];
}

function transportsOf(source: CniSource, pools: IpPool[]): Transport[] {
  const isOn = (mode: string | undefined): boolean => /^(always|cross-?subnet)$/i.test(mode ?? '');
  const isCrossSubnetOnly = (key: 'ipipMode' | 'vxlanMode'): boolean =>
    !pools.some((pool) => /^always$/i.test(pool[key] ?? ''));
  const [felix] = specsOf<Felix>(source, 'felix', 'default');
  const transports: Transport[] = [];
  if (pools.some(({ ipipMode }) => isOn(ipipMode))) {
    transports.push({ kind: 'ipip', protocol: 'ip', number: 4, acrossSubnetsOnly: isCrossSubnetOnly('ipipMode') });
  }
  if (pools.some(({ vxlanMode }) => isOn(vxlanMode))) {
    const port = felix?.vxlanPort ?? 4789;
    transports.push({ kind: 'vxlan', protocol: 'udp', port, acrossSubnetsOnly: isCrossSubnetOnly('vxlanMode') });
  }
  if (felix?.wireguardEnabled) {
    transports.push({ kind: 'wireguard', protocol: 'udp', port: felix.wireguardListeningPort ?? 51820 });
  }
  const [bgp] = specsOf<{ listenPort?: number; nodeToNodeMeshEnabled?: boolean }>(source, 'bgp', 'default');
  // Without the mesh, nodes speak BGP to route reflectors or routers and need no path to each other.
  if ((source.env('CALICO_NETWORKING_BACKEND') ?? 'bird') === 'bird' && bgp?.nodeToNodeMeshEnabled !== false) {
    transports.push({ kind: 'bgp', protocol: 'tcp', port: bgp?.listenPort ?? 179 });
  }
  return transports;
}

function matcher(patterns: string): RegExp {
  try {
    return new RegExp(patterns.replaceAll(',', '|'));
  } catch {
    throw new UnknownFact(`the CNI's interface pattern ${patterns} is not understood`);
  }
}

function choices(method: string, value: string, { links, toward }: HostLinks): Link[] | undefined {
  const within = (cidr: string): boolean => value.split(',').some((range) => inCidr(addressOf(cidr), range));
  if (method === 'interface') return links.filter(({ name }) => matcher(value).test(name));
  if (method === 'skip-interface') return links.filter(({ name }) => !matcher(value).test(name));
  if (method === 'can-reach') return toward(value);
  if (method === 'cidr') return links.filter(({ addresses }) => addresses.some(within));
  if (method !== '' && method !== 'first-found') return undefined;
  return links.filter(({ name }) => !/^(docker|cbr|dummy|virbr|lxcbr|veth|br-|podman|cni)/.test(name));
}

export const profile: CniProfile = {
  name: 'calico',
  title: 'Calico',
  daemonSet: /^calico-node$/,
  kinds: {
    pools: `${group}/ippools`,
    blocks: `${group}/ipamblocks`,
    felix: `${group}/felixconfigurations`,
    bgp: `${group}/bgpconfigurations`,
  },
  read(source) {
    const settings = source.config('calico-config');
    const listed = specsOf<IpPool>(source, 'pools');
    const specs = listed.length > 0 ? listed : firstPool(source);
    const transports = transportsOf(source, specs);
    const kinds = transports.map(({ kind }) => kind);
    const toPool = ({ cidr, blockSize }: IpPool): AddressPool => ({
      cidr,
      blockSize: blockSize ?? (familyOf(cidr) === 4 ? 26 : 122),
    });
    const blocks = specsOf<{ cidr: string }>(source, 'blocks').map(({ cidr }) => cidr);
    const freeBlocks =
      listed.length > 0 && known(source.list('blocks'))
        ? countFreeBlocks(specs.filter(({ disabled }) => !disabled).map(toPool), blocks)
        : { unknown: "Calico's address blocks cannot be read through the API" };
    const hostLocal = /"host-local"/.test(settings.cni_network_config ?? '');
    return {
      transports,
      overhead: kinds.includes('vxlan') ? 50 : kinds.includes('ipip') ? 20 : 0,
      mtu: positive(settings.veth_mtu ?? source.env('FELIX_IPINIPMTU')),
      addressDetection: source.env('IP_AUTODETECTION_METHOD') ?? 'first-found',
      ...(hostLocal ? source.nodeIpam : { ipam: 'pool', pools: specs.map(toPool), freeBlocks }),
    };
  },
  traces: {
    finding: 'stale-calico-identity',
    wording: {
      what: "Calico's state from an earlier join",
      breaks: (item) => item.kind === 'path' && item.path === '/var/lib/calico',
    },
    config: { file: '10-calico.conflist', otherFiles: 'calico-kubeconfig|10-canal\\.conflist', plugin: 'calico' },
    networks: ['k8s-pod-network'],
    paths: ['/var/lib/calico', '/run/calico', '/var/log/calico'],
    nameFile: '/var/lib/calico/nodename',
    keys: ['/etc/cni/net.d/calico-tls*/etcd-key'],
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
  podLink: 'cali0',
  bridged: false,
  unmanagedLinks: ['cali*', 'tunl*', 'vxlan.calico', 'vxlan-v6.calico', 'wireguard.cali', 'wg-v6.cali'],
  ports: [{ port: 9099, address: '127.0.0.1' }],
  bringsPlugins: true,
  pluginCallsApi: true,
  addressNote: 'projectcalico.org/IPv4Address',
  detection: { byDefault: 'first-found', choices },
  strangers: {
    chain: 'cali-INPUT',
    rule: (wire) => ('port' in wire ? `Drop .*VXLAN packets from non-.* ${wire.port} ` : 'Drop IPIP packets from non-'),
    pins: '/sys/fs/bpf/tc/globals/cali_v*',
    nftTable: 'calico',
  },
  rpFilter: (mode, version) => (mode === '2' && version && !atLeast(version, '3.12') ? 'error' : undefined),
  readsNewSetsFrom: '3.22',
};
