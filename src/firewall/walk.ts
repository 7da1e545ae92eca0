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

/** Picks the rules that are taken to drop nothing, so that the walk goes on to those behind them. */
type PassedOver = (found: Pick<Drop, 'rule' | 'chain'>) => unknown;

function walk(table: Table, start: Chain, unmarked: Packet, passOver: PassedOver): Omit<Drop, 'manager'> | undefined {
  const packet = { ...unmarked, mayHaveMarks: 0 };
  let mayBeAccepted = false;

  // The kernel refuses loops among chains, so this ends.
  function through(chain: Chain | undefined): Pick<Drop, 'rule' | 'chain' | 'certain'> | 'accepted' | undefined {
    if (!chain) return undefined;
    // A return gets past the rest of its own chain, and past nothing else.
    let mayHaveLeft = false;
    for (const { text, tests, effect } of chain.rules) {
      const matches = tests.map((test) => test(packet));
      if (matches.includes(false)) continue;
      if (effect.kind === 'mark') packet.mayHaveMarks |= effect.bits;
      const found = { rule: text, chain: chain.name };
      if (effect.kind === 'mark' || (effect.kind === 'drop' && passOver(found))) continue;
      const inner = 'chain' in effect ? through(table.get(effect.chain)) : undefined;
      const isAccepted = effect.kind === 'accept' || inner === 'accepted';
      if (matches.includes(undefined)) {
        mayBeAccepted ||= isAccepted;
        mayHaveLeft ||= effect.kind === 'return';
      } else if (isAccepted) return 'accepted';
      else if (effect.kind === 'drop') return { ...found, certain: !mayHaveLeft };
      else if (inner) return { ...inner, certain: inner.certain && !mayHaveLeft };
      else if (effect.kind !== 'jump') return undefined;
    }
    return undefined;
  }

  const outcome = through(start);
  if (outcome === 'accepted') return undefined;
  if (outcome) return { ...outcome, certain: outcome.certain && !mayBeAccepted, byPolicy: false };
  const { dropPolicy: rule, name: chain } = start;
  return rule ? { rule, chain, certain: !mayBeAccepted, byPolicy: true } : undefined;
}

export function managerOf(table: Table, nftTable?: string): Drop['manager'] {
  if (nftTable === 'firewalld' || table.has('INPUT_ZONES')) return 'firewalld';
  return table.has('ufw-before-input') || table.has('ufw6-before-input') ? 'ufw' : null;
}

/** What drops this packet: at most one entry for each filter table, since a packet has to get through them all. */
export function dropsOf(firewall: FirewallFacts, packet: Packet, passOver: PassedOver = () => false): Drop[] {
  const family = familyOf(packet.source);
  const tables = [
    ...nftablesFilters(firewall.nftables, family),
    ...firewall.rulesets
      .filter((ruleset) => ruleset.family === family)
      .map(({ text }) => ({ nftTable: undefined, table: iptablesFilter(text) })),
  ];
  return tables.flatMap(({ nftTable, table }) =>
    [...table.values()].flatMap((chain) => {
      const drop = chain.hook === packet.hook ? walk(table, chain, packet, passOver) : undefined;
      return drop ? { ...drop, nftTable, manager: managerOf(table, nftTable) } : [];
    }),
  );
}
