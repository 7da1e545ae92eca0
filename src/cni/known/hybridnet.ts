import { known } from '../../model/fact.js';
import { positive, sharedPools } from '../pools.js';
import type { CniProfile } from '../profile.js';

type Network = { metadata: { name: string }; spec: { type?: string } };
type Subnet = { spec: { network: string; range: { cidr: string } } };

const group = '/apis/networking.alibaba.com/v1';

export const profile: CniProfile = {
  name: 'hybridnet',
  title: 'Hybridnet',
  daemonSet: /^hybridnet-daemon$/,
  kinds: { networks: `${group}/networks`, subnets: `${group}/subnets` },
  read({ list, flag }) {
    const overlays = known(list<Network>('networks'))?.filter(({ spec }) => spec.type === 'Overlay');
    // Where networks cannot be read, it is taken to have the overlay that its chart makes.
    const tunnels = overlays?.length !== 0;
    const cidrs = (overlay: boolean): string[] =>
      (known(list<Subnet>('subnets')) ?? [])
        .filter(({ spec }) => overlay === !!overlays?.some(({ metadata }) => metadata.name === spec.network))
        .map(({ spec }) => spec.range.cidr);
    return {
      transports: tunnels ? [{ kind: 'vxlan', protocol: 'udp', port: positive(flag('vxlan-udp-port')) ?? 8472 }] : [],
      overhead: tunnels ? 50 : 0,
      ...sharedPools(cidrs(true), cidrs(false)),
    };
  },
  traces: {
    config: { file: '06-hybridnet.conflist', otherFiles: '.*-hybridnet\\.conflist', plugin: 'hybridnet' },
    networks: ['hybridnet'],
    paths: ['/run/cni/hybridnet.sock'],
    links: 'hybr[0-9a-f]{11}',
    // Its tunnel has the name and the MAC of the link below. Its VLAN links cannot be told from an operator's.
    shared: { links: '.+\\.vxlan[0-9]+' },
    madeLink: ({ name, kind, mac }, links) =>
      kind === 'veth' || (kind === 'vxlan' && links.some((it) => name.startsWith(`${it.name}.`) && it.mac === mac)),
    // A process's name is cut at 15 characters.
    daemons: ['hybridnet-daemo'],
    routingRules:
      '(from all lookup (39999|40000)|from all fwmark 0x20/0x20 lookup 40001|from \\S+ fwmark (0x)?0/0x4040 lookup [1-3][0-9]{4})( proto \\w+)?',
    ipsets: '(inet6:)?HYBR-.*',
    chains: 'HYBRIDNET-.*',
  },
  podLink: 'hybr0',
  bridged: false,
  unmanagedLinks: ['hybr*'],
  ports: [{ port: 11021 }, { port: 8091 }],
  bringsPlugins: true,
  obeysForwardPolicy: true,
  marks: 'networking\\.alibaba\\.com/.*-(quota|attachment)',
};
