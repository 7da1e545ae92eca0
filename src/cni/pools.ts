import type { AddressPool } from '../model/cluster.js';
import type { Fact } from '../model/fact.js';
import { addressOf, familyOf, inCidr, prefixOf } from '../util/ip.js';
import type { Ipam } from './profile.js';

/** Flat ranges for all nodes, so no node can be left without a piece. */
export function sharedPools(cidrs: string[], underlays: string[] = []): Ipam {
  const poolOf = (cidr: string): AddressPool => ({ cidr, blockSize: prefixOf(cidr) });
  const pools = [...cidrs.map(poolOf), ...underlays.map((cidr) => ({ ...poolOf(cidr), underlay: true }))];
  return { ipam: 'pool', pools, freeBlocks: { value: null } };
}

/** How many more nodes get a block. A node needs one of each address family, so the scarcer family decides. */
export function countFreeBlocks(pools: AddressPool[], usedBlocks: string[]): Fact<number> {
  if (pools.length === 0) return { unknown: 'the cluster names no pod address pool' };
  const freeByFamily = new Map<number, number>();
  for (const { cidr, blockSize } of pools) {
    const used = new Set(usedBlocks.filter((block) => inCidr(addressOf(block), cidr))).size;
    const free = Math.max(0, 2 ** Math.max(0, blockSize - prefixOf(cidr)) - used);
    freeByFamily.set(familyOf(cidr), (freeByFamily.get(familyOf(cidr)) ?? 0) + free);
  }
  return { value: Math.min(...freeByFamily.values()) };
}

/** Undefined for nothing, zero or rubbish: CNIs write 0 for "work it out". */
export function positive(value: string | number | undefined): number | undefined {
  return Number(value) > 0 ? Number(value) : undefined;
}
