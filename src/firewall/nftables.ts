import { familyOf, inCidr } from '../util/ip.js';
import { linesOf } from '../util/text.js';
import { anyOf, isDevice, isPort, isProtocol, negatedIf } from './table.js';
import type { Chain, FilterRule, Match, Table, Test } from './table.js';

function isAddress(address: string, value: string): Match {
  return /^[\da-f.:]+(\/\d+)?$/.test(value) ? inCidr(address, value) : undefined;
}

const tests: Record<string, Test> = {
  'ip saddr': (packet, value) => isAddress(packet.source, value),
  'ip daddr': (packet, value) => isAddress(packet.destination, value),
  'ip6 saddr': (packet, value) => isAddress(packet.source, value),
  'ip6 daddr': (packet, value) => isAddress(packet.destination, value),
  'ip protocol': isProtocol,
  'ip6 nexthdr': (packet, value) => familyOf(packet.source) === 6 && isProtocol(packet, value),
  'meta l4proto': isProtocol,
  'tcp dport': (packet, value) => packet.protocol === 'tcp' && isPort(packet, value),
  'udp dport': (packet, value) => packet.protocol === 'udp' && isPort(packet, value),
  'th dport': isPort,
  'icmp type': () => false,
  'icmpv6 type': () => false,
  'ct state': (_, state) => state === 'new',
  'ct status': () => false,
  iifname: (packet, value) => isDevice(packet.inDevice, value),
  oifname: (packet, value) => isDevice(packet.outDevice, value),
  iif: (packet, value) => isDevice(packet.inDevice, value),
  oif: (packet, value) => isDevice(packet.outDevice, value),
};

const expression = new RegExp(`\\b(${Object.keys(tests).join('|')}) (!= )?(\\{[^}]*\\}|\\S+)`, 'g');
const harmless = /\bcounter( packets \d+ bytes \d+)?|\bcomment ".*"|\blog( prefix "[^"]*")?/g;

function effectOf(verb: string, chain: string): FilterRule['effect'] {
  if (verb === 'jump' || verb === 'goto') return { kind: verb, chain };
  return { kind: verb === 'accept' || verb === 'return' ? verb : 'drop' };
}

function ruleOf(line: string, table: string): FilterRule | undefined {
  const bare = line.replace(harmless, '').trim();
  const text = `nftables table ${table}: ${bare.replace(/\s+/g, ' ')}`;
  // A verdict map may accept anything.
  if (/\bvmap\b/.test(bare)) {
    const byState = /^ct state vmap/.test(bare) && !/\bnew\b/.test(bare);
    return byState ? undefined : { text, tests: [() => undefined], effect: { kind: 'accept' } };
  }
  const [, conditions, verb = '', chain = ''] =
    /^(.*?)\b(accept|drop|reject|return|jump|goto)\b ?(\S*)/.exec(bare) ?? [];
  if (conditions === undefined) return undefined;

  const found: FilterRule['tests'] = [...conditions.matchAll(expression)].map(([, key = '', negation, set = '']) => {
    const values = set.split(/[\s{},"]+/).filter(Boolean);
    return (packet) => negatedIf(Boolean(negation), anyOf(values.map((value) => tests[key]?.(packet, value))));
  });
  if (conditions.replace(expression, '').trim()) found.push(() => undefined);
  return { text, tests: found, effect: effectOf(verb, chain) };
}

/** Reads the output of `nft list ruleset`. */
export function nftTables(ruleset: string | null): { family: string; name: string; body: string }[] {
  const found = [...(ruleset ?? '').matchAll(/^table (\w+) (\S+) \{([^]*?)^\}/gm)];
  return found.map(([, family = '', name = '', body = '']) => ({ family, name, body }));
}

/** The tables that see this family, ready for a walk. Those of iptables-nft are left out. */
export function nftablesFilters(ruleset: string | null, family: 4 | 6): { nftTable: string; table: Table }[] {
  return nftTables(ruleset).flatMap(({ family: kind, name, body }) => {
    if (kind !== 'inet' && kind !== (family === 4 ? 'ip' : 'ip6')) return [];
    const table: Table = new Map();
    for (const [, chainName = '', lines = ''] of body.matchAll(/^\s*chain (\S+) \{([^]*?)^\s*\}/gm)) {
      const [, hook, policy] = /type filter hook (\w+).*policy (\w+)/.exec(lines) ?? [];
      const chain: Chain = {
        name: chainName,
        hook,
        dropPolicy: policy === 'drop' ? `nftables table ${name}: chain ${chainName} has policy drop` : undefined,
        rules: linesOf(lines.replace(/type \w+ hook .*/, '')).flatMap((line) => ruleOf(line, name) ?? []),
      };
      table.set(chainName, chain);
    }
    const ofIptables = kind !== 'inet' && ['INPUT', 'FORWARD', 'OUTPUT'].some((chain) => table.has(chain));
    return ofIptables ? [] : { nftTable: name, table };
  });
}
