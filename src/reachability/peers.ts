import type { ClusterNode, ClusterSnapshot } from '../model/cluster.js';
import { known } from '../model/fact.js';
import type { Candidate } from '../model/plan.js';
import { groupBy, unique } from '../util/collections.js';
import { addressOf, familyOf, inCidr } from '../util/ip.js';

/** The host's own subnet, such as `192.0.2.14/24`. */
export function subnetOf({ spec, facts }: Candidate): string | undefined {
  return known(facts.network)
    ?.links.flatMap((link) => link.addresses)
    .find((address) => addressOf(address) === spec.internalAddress);
}

/** A Node does not tell its prefix length, so beyond the new hosts' own subnets this takes each /24 or /64 for one. */
function subnetKey(address: string, subnets: string[]): string {
  const piece = familyOf(address) === 4 ? address.split('.').slice(0, 3) : address.split(':').slice(0, 4);
  return subnets.find((subnet) => inCidr(address, subnet)) ?? piece.join();
}

/** The control-plane host, the nodes that run CoreDNS, and a node of each subnet that those leave out. */
export function choosePeers(cluster: ClusterSnapshot, controlPlane: string, hosts: Candidate[]): ClusterNode[] {
  const taken = new Set(hosts.flatMap(({ spec }) => [spec.name, spec.internalAddress]));
  const usable = cluster.nodes.filter(
    ({ name, addresses: [address], ready, hold }) =>
      address && !taken.has(name) && !taken.has(address) && (name === controlPlane || (ready && !hold)),
  );
  const subnets = hosts.flatMap((host) => subnetOf(host) ?? []);
  const needed = usable.filter(
    ({ name }) => name === controlPlane || cluster.dns.pods.some(({ node }) => node === name),
  );
  const bySubnet = groupBy([...needed, ...usable], ({ addresses: [address = ''] }) => subnetKey(address, subnets));
  return unique([...needed, ...[...bySubnet.values()].flatMap((nodes) => nodes.slice(0, 1))]);
}
