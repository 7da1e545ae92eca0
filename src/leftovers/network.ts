import type { ClusterSnapshot } from '../model/cluster.js';
import type { Link, NetworkFacts, Route } from '../model/facts.js';
import type { HostSpec } from '../model/hosts.js';
import type { LeftoverFacts, LeftoverTarget } from '../model/leftovers.js';
import { addressOf, hostPort, inCidr, prefixOf } from '../util/ip.js';
import { isNamed } from '../util/text.js';
import type { Component } from './components.js';

export function podRanges(cluster: ClusterSnapshot): string[] {
  return [...cluster.podCidrs, ...cluster.cni.pools.flatMap(({ cidr, underlay }) => (underlay ? [] : cidr))];
}

function inAny(addressOrCidr: string, ranges: string[]): boolean {
  return ranges.some((range) => inCidr(addressOf(addressOrCidr), range));
}

function assignedAddresses(link: Link): string[] {
  return link.addresses.filter((address) => !inAny(address, ['fe80::/10']));
}

/** Whether the host's own traffic depends on a link, whatever it is called. */
export function isLifeline(link: Link, network: NetworkFacts, spec: HostSpec): boolean {
  // A tunnel may be given copies of the addresses of the link below it.
  const below = network.links.filter(({ kind }) => link.kind === 'vxlan' && kind !== 'vxlan' && kind !== 'dummy');
  const own = link.addresses
    .map(addressOf)
    .filter((it) => !below.some((at) => at.addresses.map(addressOf).includes(it)));
  return (
    link.kind === null ||
    network.routes.some((route) => route.destination === 'default' && route.device === link.name) ||
    own.some((address) => [spec.internalAddress, spec.login.address].includes(address)) ||
    network.links.some((port) => port.master === link.name && [null, 'bond', 'team', 'vlan'].includes(port.kind))
  );
}

/** Only Open vSwitch can delete its own ports, so they just lose their addresses, and with them their routes. */
export function linkRemoval(link: Link, network: NetworkFacts): LeftoverTarget[] {
  const addresses = assignedAddresses(link);
  if (link.kind === 'openvswitch') return addresses.map((address) => ({ kind: 'address', link: link.name, address }));
  const podEnds = network.links.filter((port) => port.master === link.name && /^veth[0-9a-f]{8}$/.test(port.name));
  return [
    ...podEnds.map(({ name }): LeftoverTarget => ({ kind: 'link', name, addresses: [] })),
    { kind: 'link', name: link.name, addresses },
  ];
}

/** Pod addresses on a tunnel. An operator's own, such as a load balancer's virtual address, stay. */
export function tunnelAddresses(component: Component, network: NetworkFacts, ranges: string[]): LeftoverTarget[] {
  const tunnel = network.links.find((link) => link.name === component.tunnel);
  if (!tunnel) return [];
  // A block of an earlier cluster shows as a blackhole route around the tunnel's address.
  const blocks = network.routes
    .filter((route) => route.type === 'blackhole' && component.routeProtocols?.includes(route.protocol ?? ''))
    .map((route) => route.destination);
  return assignedAddresses(tunnel)
    .filter((address) => inAny(address, [...ranges, ...blocks]))
    .map((address) => ({ kind: 'address', link: tunnel.name, address }));
}

/** Routes to other nodes' pods that do not vanish with a link. A route to a whole pod range is the operator's. */
export function podRoutes(
  component: Component,
  network: NetworkFacts,
  ranges: string[],
  hostRunsBird: boolean,
): Route[] {
  const tunnelled = network.links.find((link) => link.name === component.tunnel)?.addresses.map(addressOf) ?? [];
  return network.routes.filter((route) => {
    const protocol = route.protocol ?? 'boot';
    if (!component.routeProtocols?.includes(protocol) || (protocol === 'bird' && hostRunsBird)) return false;
    if (route.destination === 'default' || isNamed(route.device ?? '', component.links)) return false;
    if (route.device === component.tunnel) return true;
    if (route.type === 'blackhole' && tunnelled.some((address) => inCidr(address, route.destination))) return true;
    const toOneNode = ranges.some(
      (range) => inAny(route.destination, [range]) && prefixOf(route.destination) > prefixOf(range),
    );
    return toOneNode && (route.gateway !== null || (route.type === 'blackhole' && protocol !== 'boot'));
  });
}

export function routeRemoval(route: Route): LeftoverTarget {
  const words = [
    route.type === 'unicast' ? '' : route.type,
    route.destination,
    route.gateway ? `via ${route.gateway}` : '',
    route.device && route.type === 'unicast' ? `dev ${route.device}` : '',
    `proto ${route.protocol ?? 'boot'}`,
  ];
  return { kind: 'route', family: route.family, text: words.filter(Boolean).join(' ') };
}

/** kube-proxy's IPVS entries: a service address, or a node port that leads only to pods. Keepalived's have neither. */
export function proxyServers(
  leftovers: LeftoverFacts,
  network: NetworkFacts,
  cluster: ClusterSnapshot,
): LeftoverTarget[] {
  const bound = network.links.find((link) => link.name === 'kube-ipvs0')?.addresses;
  if (!bound) return [];
  return leftovers.virtualServers
    .filter(
      ({ address, backends }) =>
        bound.map(addressOf).includes(address) ||
        inAny(address, cluster.serviceCidrs) ||
        (backends.length > 0 && backends.every((backend) => inAny(backend, podRanges(cluster)))),
    )
    .map(({ protocol, address, port }) => ({ kind: 'virtual-server', protocol, service: hostPort(address, port) }));
}
