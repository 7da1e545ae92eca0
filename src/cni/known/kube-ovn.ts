import type { Transport } from '../../model/cluster.js';
import { known } from '../../model/fact.js';
import { commaList } from '../../util/text.js';
import { positive, sharedPools } from '../pools.js';
import type { CniProfile } from '../profile.js';
import { endpointsNamed, serversOf } from '../servers.js';

const tunnels: Record<string, Transport> = {
  geneve: { kind: 'geneve', protocol: 'udp', port: 6081 },
  vxlan: { kind: 'vxlan', protocol: 'udp', port: 4789 },
};

export const profile: CniProfile = {
  name: 'kube-ovn',
  title: 'Kube-OVN',
  daemonSet: /^kube-ovn-cni$/,
  companions: /^ovs-ovn/,
  kinds: { subnets: '/apis/kubeovn.io/v1/subnets', southbound: endpointsNamed('ovn-sb') },
  read({ flag, list }) {
    const tunnel = tunnels[flag('network-type') ?? 'geneve'];
    const subnets = known(list<{ spec: { cidrBlock: string } }>('subnets')) ?? [];
    return {
      transports: tunnel ? [tunnel] : [],
      overhead: tunnel ? (tunnel.kind === 'geneve' ? 100 : 50) : 0,
      mtu: positive(flag('mtu')),
      servers: serversOf(list('southbound'), { title: "OVN's database" }),
      ...sharedPools(subnets.flatMap(({ spec }) => commaList(spec.cidrBlock))),
    };
  },
  traces: {
    config: { file: '01-kube-ovn.conflist', otherFiles: '00-kube-ovn\\.conflist', plugin: 'kube-ovn' },
    networks: ['kube-ovn'],
    paths: ['/var/log/kube-ovn'],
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
  podLink: 'ovn0',
  bridged: false,
  bringsPlugins: true,
  pluginCallsApi: true,
  firstSightNote: 'ovn.kubernetes.io/allocated',
};
