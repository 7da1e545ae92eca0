import { type Drop, dropsOf } from '../firewall/walk.js';
import { ruleOwner } from '../leftovers/components.js';
import { known } from '../model/fact.js';
import type { HostFacts } from '../model/facts.js';
import type { EngineTraits } from '../model/plan.js';
import { nodeLink } from '../rules/host/node-link.js';
import type { End, Path } from './path.js';
import type { Failure } from './problems.js';

export const firewallFacts = ['firewall', 'network', 'units'] as const;
export type EndFacts = Pick<HostFacts, (typeof firewallFacts)[number]>;

/** The rules at one end of a path that drop its packets. */
function dropsAt(end: End, { from, to, wire }: Path, facts: EndFacts | undefined): Drop[] {
  const firewall = known(facts?.firewall);
  const device = nodeLink(known(facts?.network), end.address)?.name;
  const drops = firewall
    ? dropsOf(firewall, {
        source: from.address,
        destination: to.address,
        ...wire,
        ...(end === to ? { hook: 'input', inDevice: device } : { hook: 'output', outDevice: device }),
      })
    : [];
  if (!known(facts?.units)?.firewalld?.active) return drops;
  // Without the nft command, firewalld's own table is out of sight.
  const unseen = end === to && drops.length === 0 && !firewall?.nftables && firewall?.backend !== 'legacy';
  const suspects = unseen ? [{ rule: '', chain: '', certain: false, byPolicy: false }] : drops;
  return suspects.map((drop) => ({ ...drop, manager: 'firewalld' }));
}

/** Looks for the cause of a block in the firewalls of both ends. One that will be gone by the join makes the path untested. */
export function explain(
  failure: Failure,
  host: End,
  factsOf: (end: End) => EndFacts | undefined,
  traits: EngineTraits,
): Failure {
  const { path, result } = failure;
  if (result.status !== 'blocked') return failure;

  const drops = [path.to, path.from].flatMap((end) =>
    dropsAt(end, path, factsOf(end)).map((drop) => {
      const { rule, certain, manager } = drop;
      const leftBy = end === host ? ruleOwner(drop) : undefined;
      let passing: string | undefined;
      if (leftBy) passing = `an old rule of ${leftBy.name} on ${end.name} drops it, and cleaning will remove that`;
      else if (manager && traits.stopsFirewall)
        passing = `${manager} on ${end.name} refuses it, and ${traits.label} will stop ${manager}`;
      return { end, rule, certain, passing };
    }),
  );
  const lasting = drops.find(({ certain, passing }) => certain && !passing);
  if (lasting) {
    return {
      ...failure,
      result: { ...result, detail: `${result.detail}; ${lasting.end.name} has the rule ${lasting.rule}` },
    };
  }
  const own = factsOf(host)?.firewall;
  const doubt = traits.stopsFirewall && own && 'unknown' in own ? own.unknown : undefined;
  const detail =
    drops.find(({ passing }) => passing)?.passing ??
    (doubt && `it is blocked, perhaps by a firewall on ${host.name} that ${traits.label} will stop (${doubt})`);
  return detail ? { ...failure, result: { status: 'untested', detail } } : failure;
}
