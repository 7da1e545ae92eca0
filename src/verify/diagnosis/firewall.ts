// Which rule, on the node or on a peer, drops the packets that the probes lost.
import { type Drop, type Packet, dropsOf } from '../../firewall/walk.js';
import { ruleOwner } from '../../leftovers/components.js';
import type { ClusterNode, Transport } from '../../model/cluster.js';
import { known } from '../../model/fact.js';
import type { HostFacts } from '../../model/facts.js';
import { describeWire } from '../../reachability/path.js';
import { routeTo } from '../../rules/host/node-link.js';
import { addressOf, familyOf, inCidr } from '../../util/ip.js';
import type { Evidence } from './evidence.js';

export interface Blockage extends Drop {
  host: string;
  /** The traffic, in words. */
  what: string;
  hook: Packet['hook'];
}

type Flow = [what: string, packet: Packet];

export function transportName(transport: Transport): string {
  return `${describeWire(transport)} (${transport.kind.toUpperCase()})`;
}

export function nodeNamed({ cluster }: Evidence, name: string | undefined): ClusterNode | undefined {
  return cluster.nodes.find((node) => node.name === name);
}

/** The link that the host would send to this address through. */
export function deviceFor(facts: HostFacts, address: string): string | undefined {
  const network = known(facts.network);
  return (network && routeTo(network, address)?.device) ?? undefined;
}

function blockagesOn(host: string, facts: HostFacts | undefined, flows: Flow[], healthy?: HostFacts): Blockage[] {
  const firewall = known(facts?.firewall);
  if (!facts || !firewall) return [];
  const usual = known(healthy?.firewall);
  return flows.flatMap(([what, flow]) => {
    const packet = {
      ...flow,
      inDevice: flow.hook === 'output' ? undefined : deviceFor(facts, flow.source),
      outDevice: flow.hook === 'input' ? undefined : deviceFor(facts, flow.destination),
    };
    // A rule that may not apply counts only when a healthy node shows that it is not the usual thing.
    const isUnusual = (rule: string): boolean =>
      !!usual && !dropsOf(usual, packet, ruleOwner).some((drop) => drop.rule === rule);
    // The CNI's and the proxy's own drops turn on marks and sets, which a walk cannot follow.
    return dropsOf(firewall, packet, ruleOwner)
      .filter((drop) => !ruleOwner(drop) && (drop.certain || isUnusual(drop.rule)))
      .map((drop) => ({ ...drop, host, what, hook: flow.hook }));
  });
}

function pairs(own: string[], others: string[]): [string, string][] {
  return own.flatMap((address) => {
    const other = others.find((it) => familyOf(it) === familyOf(address));
    return other ? [[address, other]] : [];
  });
}

/** The transports that carry traffic between the node and this peer. */
export function transportsTo(evidence: Evidence, peer: string | undefined): Transport[] {
  const [address = ''] = nodeNamed(evidence, peer)?.addresses ?? [];
  const own = (known(evidence.facts?.network)?.links ?? []).flatMap(({ addresses }) => addresses);
  const near = own.some((cidr) => evidence.node.addresses.includes(addressOf(cidr)) && inCidr(address, cidr));
  return evidence.cluster.cni.transports.filter(({ acrossSubnetsOnly }) => !(acrossSubnetsOnly && near));
}

/** Rules at either end that drop the tunnel to `peerName`, or the pods' own packets. */
export function podTrafficBlockages(evidence: Evidence, peerName: string): Blockage[] {
  const { node, facts, sandbox, peers } = evidence;
  const peer = peers.find(({ name }) => name === peerName);
  const transports = transportsTo(evidence, peerName);
  const tunnel = (here: string, there: string): Flow[] =>
    transports.flatMap((transport): Flow[] => [
      [`inbound ${transportName(transport)}`, { ...transport, hook: 'input', source: there, destination: here }],
      [`outbound ${transportName(transport)}`, { ...transport, hook: 'output', source: here, destination: there }],
    ]);
  const hosts = pairs(node.addresses, nodeNamed(evidence, peerName)?.addresses ?? []);
  const forwarded = pairs(sandbox?.addresses ?? [], (peer ?? peers[0])?.podAddresses ?? []).flatMap(([own, other]) =>
    (['udp', 'tcp'] as const).flatMap((protocol): Flow[] => [
      ['traffic from its pods', { hook: 'forward', protocol, port: 53, source: own, destination: other }],
      ['traffic to its pods', { hook: 'forward', protocol, port: 53, source: other, destination: own }],
    ]),
  );
  return [
    ...blockagesOn(node.name, facts, [...hosts.flatMap(([a, b]) => tunnel(a, b)), ...forwarded], peers[0]?.facts),
    ...blockagesOn(
      peerName,
      peer?.facts,
      hosts.flatMap(([a, b]) => tunnel(b, a)),
    ),
  ];
}

/** Rules on the node that drop its pods' packets to the DNS cache or the API servers, or the cache's to the DNS pods. */
export function serviceBlockages(evidence: Evidence, kind: 'dns' | 'api'): Blockage[] {
  const { cluster, node, facts, sandbox, peers, dnsPods } = evidence;
  const pod = sandbox?.addresses ?? [];
  const toApi = cluster.apiServers.flatMap(({ address, port }) =>
    pairs(pod, [address]).map(([source, destination]): Flow => {
      const hook = node.addresses.includes(destination) ? 'input' : 'forward';
      return ["its pods' traffic to the API server", { hook, protocol: 'tcp', port, source, destination }];
    }),
  );
  const cache = cluster.dns.nodeLocal;
  const toCache = pairs(pod, cache ? [cache] : []).flatMap(([source, destination]) =>
    (['udp', 'tcp'] as const).map((protocol): Flow => [
      "its pods' queries to the DNS cache",
      { hook: 'input', protocol, port: 53, source, destination },
    ]),
  );
  const fromCache = pairs(
    cache ? node.addresses : [],
    dnsPods.flatMap(({ addresses }) => addresses),
  ).map(([source, destination]): Flow => [
    "the DNS cache's queries to the DNS pods",
    { hook: 'output', protocol: 'tcp', port: 53, source, destination },
  ]);
  return blockagesOn(node.name, facts, kind === 'api' ? toApi : [...toCache, ...fromCache], peers[0]?.facts);
}

export function kubeletBlockages({ cluster, node, facts, peers }: Evidence): Blockage[] {
  const flows = pairs(
    node.addresses,
    cluster.apiServers.map(({ address }) => address),
  ).map(([destination, source]): Flow => [
    `inbound TCP ${node.kubeletPort} (the kubelet)`,
    { hook: 'input', protocol: 'tcp', port: node.kubeletPort, source, destination },
  ]);
  return blockagesOn(node.name, facts, flows, peers[0]?.facts);
}
