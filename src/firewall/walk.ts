import type { FirewallFacts } from '../model/facts.js';
import { familyOf } from '../util/ip.js';
import { iptablesFilter } from './iptables.js';
import { nftablesFilters } from './nftables.js';
import type { Chain, Packet, Table } from './table.js';

export type { Packet };

export interface Drop {
  /** The rule or policy that drops the packet. */
  rule: string;
  chain: string;
  /** Absent for a rule of iptables. */
  nftTable?: string;
  /** False when an earlier rule, of a kind that cannot be judged here, may accept it. */
  certain: boolean;
  /** No rule matched, and the chain's policy dropped it. */
  byPolicy: boolean;
  /** The service that wrote the table. */
  manager: 'firewalld' | 'ufw' | null;
}

function walk(table: Table, start: Chain, packet: Packet): Omit<Drop, 'manager'> | undefined {
  let certain = true;

  // The kernel refuses loops among chains, so this ends.
  function through(chain: Chain | undefined): { rule: string; chain: string } | 'accepted' | undefined {
    if (!chain) return undefined;
    for (const { text, tests, effect } of chain.rules) {
      const matches = tests.map((test) => test(packet));
      if (matches.includes(false)) continue;
      if (matches.includes(undefined)) {
        const inner = 'chain' in effect ? through(table.get(effect.chain)) : undefined;
        if (effect.kind === 'accept' || effect.kind === 'return' || inner === 'accepted') certain = false;
        continue;
      }
      if (effect.kind === 'accept') return 'accepted';
      if (effect.kind === 'drop') return { rule: text, chain: chain.name };
      const outcome = 'chain' in effect ? through(table.get(effect.chain)) : undefined;
      if (outcome || effect.kind !== 'jump') return outcome;
    }
    return undefined;
  }

  const outcome = through(start);
  if (outcome === 'accepted') return undefined;
  if (outcome) return { ...outcome, certain, byPolicy: false };
  return start.dropPolicy ? { rule: start.dropPolicy, chain: start.name, certain, byPolicy: true } : undefined;
}

export function managerOf(table: Table, nftTable?: string): Drop['manager'] {
  if (nftTable === 'firewalld' || table.has('INPUT_ZONES')) return 'firewalld';
  return table.has('ufw-before-input') || table.has('ufw6-before-input') ? 'ufw' : null;
}

/** What drops this packet: at most one entry for each filter table, since a packet has to get through them all. */
export function dropsOf(firewall: FirewallFacts, packet: Packet): Drop[] {
  const family = familyOf(packet.source);
  const tables = [
    ...nftablesFilters(firewall.nftables, family),
    ...firewall.rulesets
      .filter((ruleset) => ruleset.family === family)
      .map(({ text }) => ({ nftTable: undefined, table: iptablesFilter(text) })),
  ];
  return tables.flatMap(({ nftTable, table }) =>
    [...table.values()].flatMap((chain) => {
      const drop = chain.hook === packet.hook ? walk(table, chain, packet) : undefined;
      return drop ? { ...drop, nftTable, manager: managerOf(table, nftTable) } : [];
    }),
  );
}
