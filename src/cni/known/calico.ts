import type { SavedTable } from '../../firewall/iptables.js';
import type { AddressPool, Transport } from '../../model/cluster.js';
import { known, UnknownFact } from '../../model/fact.js';
import type { Link } from '../../model/facts.js';
import { groupBy, unique } from '../../util/collections.js';
import { addressOf, familyOf, inCidr } from '../../util/ip.js';
import { atLeast } from '../../util/versions.js';
import { countFreeBlocks, positive } from '../pools.js';
import type { CniProfile, CniSource, HostLinks } from '../profile.js';
import { endpointsNamed, serversOf } from '../servers.js';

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

const isOn = (mode: string | undefined): boolean => /^(always|cross-?subnet)$/i.test(mode ?? '');
const runsBird = ({ env }: CniSource): boolean => (env('CALICO_NETWORKING_BACKEND') ?? 'bird') === 'bird';

function transportsOf(source: CniSource, pools: IpPool[]): Transport[] {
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
  if (runsBird(source) && bgp?.nodeToNodeMeshEnabled !== false) {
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

/** Felix writes a chain for each policy in force on a node, and reaches it from the chains of the pods that it selects. */
function policiesOn(tables: SavedTable[], podLink: string): string[] {
  const rules = groupBy(tables.find(({ name }) => name === 'filter')?.rules ?? [], ({ chain }) => chain);
  const below = (chain: string): string[] =>
    (rules.get(chain) ?? []).flatMap(({ target }) => {
      if (/^cali-g[io]-/.test(target)) return below(target);
      return /^cali-p[io]-/.test(target) ? target : [];
    });
  // A long name is hashed in the chain's, and whole in a comment.
  const nameOf = (chain: string): string =>
    /"\w*Policy (\S+) (in|e)gress"/.exec(rules.get(chain)?.[0]?.text ?? '')?.[1] ?? chain.slice('cali-pi-'.length);
  const names = [`cali-fw-${podLink}`, `cali-tw-${podLink}`].flatMap(below).map(nameOf);
  // Neither the default tier nor the mark of a Kubernetes policy is part of a name.
  return unique(names.map((name) => name.replace(/(^|\/)(knp\.)?default\./, '$1')));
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
    ipam: `${group}/ipamconfigs`,
    typha: endpointsNamed('calico-typha'),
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
    const blocks = specsOf<{ cidr: string; unallocated?: number[] }>(source, 'blocks');
    const [ipam] = specsOf<{ strictAffinity?: boolean }>(source, 'ipam', 'default');
    const mayBorrow = known(source.list('ipam')) !== undefined && !ipam?.strictAffinity;
    const borrowsAddresses = mayBorrow && blocks.some(({ unallocated }) => unallocated?.length);
    const freeBlocks =
      listed.length > 0 && known(source.list('blocks'))
        ? countFreeBlocks(
            specs.filter(({ disabled }) => !disabled).map(toPool),
            blocks.map(({ cidr }) => cidr),
          )
        : { unknown: "Calico's address blocks cannot be read through the API" };
    const hostLocal = /"host-local"/.test(settings.cni_network_config ?? '');
    return {
      transports,
      overhead: kinds.includes('vxlan') ? 50 : kinds.includes('ipip') ? 20 : 0,
      mtu: positive(settings.veth_mtu ?? source.env('FELIX_IPINIPMTU')),
      addressDetection: source.env('IP_AUTODETECTION_METHOD') ?? 'first-found',
      ...(hostLocal ? source.nodeIpam : { ipam: 'pool', pools: specs.map(toPool), freeBlocks, borrowsAddresses }),
      // Felix itself writes the routes of a VXLAN pool, whether or not BIRD runs.
      routesByBgp: runsBird(source) && specs.some(({ vxlanMode }) => !isOn(vxlanMode)),
      servers: serversOf(source.list('typha'), { title: 'Typha', roams: true }),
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
    rule: (wire) => {
      // The comment starts with Drop or Reject, as Felix is set.
      if (wire.protocol === 'ip') return 'IPIP packets from non-';
      return wire.kind === 'vxlan' ? `VXLAN packets from non-.* ${wire.port} ` : undefined;
    },
    pins: '/sys/fs/bpf/tc/globals/cali_v*',
    nftTable: 'calico',
  },
  rpFilter: (mode, version) => (mode === '2' && version && !atLeast(version, '3.12') ? 'error' : undefined),
  unreadableSets(version, ipvsProxy = '') {
    if (!atLeast(version, '3.22')) return { fromKernel: '5.11', madeByProxy: atLeast(ipvsProxy, '1.23') };
    // Until 3.27.1 Felix lists every set on the node, and not only its own.
    const listsAll = !atLeast(version, '3.27.1');
    return listsAll && atLeast(ipvsProxy, '1.29') ? { fromKernel: '6.2', madeByProxy: true } : undefined;
  },
  bgp: { sockets: ['/var/run/calico/bird.ctl', '/var/run/calico/bird6.ctl'], complaint: /BGP not established/ },
  policiesOn,
  refusals: [
    {
      id: 'pod-cidr-exhausted',
      pattern: /no more free affine blocks|no IPs available in pools/i,
      what: 'got no range of pod addresses',
      step: "Delete Nodes that are gone for good, or add to Calico's address pools.",
    },
    {
      id: 'cni-unauthorized',
      pattern: /error getting ClusterInformation: .*(unauthorized|forbidden)/i,
      what: "starts no pod, since the API refuses the token of Calico's plugin",
      step: "Recreate the node's calico-node pod, which writes /etc/cni/net.d/calico-kubeconfig anew, and check the node's clock.",
    },
    {
      id: 'api-unreachable',
      pattern: /error getting ClusterInformation: Get /,
      what: "starts no pod, since Calico's plugin cannot reach the API",
      step: 'The runtime runs the plugin on the host. Let the host reach the address shown, and keep it out of any proxy that the runtime has.',
    },
  ],
};
