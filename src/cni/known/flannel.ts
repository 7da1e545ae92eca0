import type { Cni } from '../../model/cluster.js';
import { addressOf } from '../../util/ip.js';
import type { CniProfile } from '../profile.js';

type Backend = { type?: string; port?: number; listenport?: number; directrouting?: boolean };

/** flannel decodes its settings with Go's JSON reader, which ignores the case of keys. */
function lowerKeys<T extends object>(value: unknown): Partial<T> {
  const entries = Object.entries<unknown>({ ...(value as object) });
  return Object.fromEntries(entries.map(([key, entry]) => [key.toLowerCase(), entry])) as Partial<T>;
}

function tunnelOf({ type = 'vxlan', port, listenport, directrouting }: Backend): Pick<Cni, 'transports' | 'overhead'> {
  const reach = directrouting ? { acrossSubnetsOnly: true } : {};
  switch (type.toLowerCase()) {
    case 'vxlan':
      return { transports: [{ kind: 'vxlan', protocol: 'udp', port: port || 8472, ...reach }], overhead: 50 };
    case 'ipip':
      return { transports: [{ kind: 'ipip', protocol: 'ip', number: 4, ...reach }], overhead: 20 };
    case 'wireguard':
      return { transports: [{ kind: 'wireguard', protocol: 'udp', port: listenport || 51820 }], overhead: 80 };
    default:
      return { transports: [], overhead: 0 };
  }
}

export const profile: CniProfile = {
  name: 'flannel',
  title: 'flannel',
  daemonSet: /^(kube-flannel|flannel$|canal$)/,
  yields: true,
  read({ config, parsed, flag, nodeIpam }) {
    const settings = { ...config('canal-config'), ...config('kube-flannel-cfg') };
    const link = flag('iface');
    return {
      ...tunnelOf(lowerKeys<Backend>(lowerKeys<{ backend: unknown }>(parsed(settings['net-conf.json'])).backend)),
      ...nodeIpam,
      // `$(POD_IP)` follows the Node's address, which is no interface name.
      addressDetection: link?.startsWith('$(') ? 'kubernetes-internal-ip' : link && `interface=${link}`,
    };
  },
  traces: {
    config: { file: '10-flannel.conflist', otherFiles: '10-flannel\\.conf', plugin: 'flannel' },
    networks: ['cbr0'],
    paths: ['/run/flannel', '/var/lib/cni/flannel'],
    shared: { paths: ['/etc/flannel'] },
    links: 'cni0|flannel(-v6)?\\.[0-9]+|flannel-wg(-v6)?|flannel\\.ipip',
    daemons: ['flanneld', 'flannel'],
    routeProtocols: ['boot'],
    chains: 'FLANNEL-.*',
    rules: '--comment "flanneld (masq|forward)"',
    nftTables: ['flannel-ipv4', 'flannel-ipv6'],
  },
  podLink: 'cni0',
  bridged: true,
  ignoresPolicies: true,
  unmanagedLinks: ['flannel*', 'cni0'],
  addressNote: 'flannel.alpha.coreos.com/public-ip',
  vtep: {
    link: /^flannel\.\d+$/,
    mac: (notes) => /"VtepMAC": ?"([^"]+)"/.exec(notes['flannel.alpha.coreos.com/backend-data'] ?? '')?.[1],
  },
  detection: {
    byDefault: 'the default route',
    choices(method, value, { links, toward }) {
      if (method !== 'interface') return method ? undefined : toward();
      return links.filter((it) =>
        [it.name, ...it.addresses.map(addressOf)].some((id) => value.split(',').includes(id)),
      );
    },
  },
};
