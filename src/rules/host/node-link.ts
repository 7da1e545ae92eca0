import { components } from '../../leftovers/components.js';
import { known } from '../../model/fact.js';
import type { Link, NetworkFacts, Route } from '../../model/facts.js';
import type { Peer } from '../../model/plan.js';
import { addressOf, familyOf, inCidr, prefixOf } from '../../util/ip.js';
import { isNamed } from '../../util/text.js';

/** Whether a CNI, kube-proxy or the DNS cache made this link. */
export function isClusterLink(link: Link, all: Link[]): boolean {
  return components.some(
    ({ links, tunnel, shared, madeLink }) =>
      [links, tunnel, shared?.links].some((names) => isNamed(link.name, names)) && (madeLink?.(link, all) ?? true),
  );
}

/** The link that carries a node's address. */
export function nodeLink(network: NetworkFacts | undefined, address: string | undefined): Link | undefined {
  return network?.links.find(({ addresses }) => addresses.some((cidr) => addressOf(cidr) === address));
}

export function peerLink({ node, facts }: Peer<'network'>): Link | undefined {
  return nodeLink(known(facts.network), node.addresses[0]);
}

export function defaultRoute({ routes }: NetworkFacts, family: 4 | 6 = 4): Route | undefined {
  return routes.find((route) => route.destination === 'default' && route.family === family);
}

export function routeTo(network: NetworkFacts, address: string): Route | undefined {
  const matching = network.routes.filter(({ destination }) => inCidr(address, destination));
  return (
    matching.sort((a, b) => prefixOf(b.destination) - prefixOf(a.destination))[0] ??
    defaultRoute(network, familyOf(address))
  );
}
