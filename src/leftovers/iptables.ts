import { savedTables } from '../firewall/iptables.js';
import type { FirewallFacts } from '../model/facts.js';
import type { LeftoverTarget } from '../model/leftovers.js';
import type { Component } from './components.js';

type TableLeftover = Extract<LeftoverTarget, { kind: 'iptables' }>;

/** Matches no chain and no rule, in JavaScript and in awk. */
const nothing = '^$';

/** The CNI plugins make one such chain for each pod. Podman's look the same; only the rule that jumps there tells. */
const perPodChain = /^CNI-(DN-|SN-)?[0-9a-f]+$/;

/** A component's chains, and its rules in other chains, table by table. `drop_rules` in clean.sh picks the same way. */
export function ownedRules(firewall: FirewallFacts, component: Component, withShared: boolean): TableLeftover[] {
  const chainPattern = component.chains ? `^(${component.chains})$` : nothing;
  const rulePattern =
    [
      component.rules,
      withShared ? component.shared?.rules : undefined,
      ...(component.networks ?? []).map((network) => `name: ."${network}." id: `),
    ]
      .filter(Boolean)
      .join('|') || nothing;
  const [ownChain, ownRule] = [new RegExp(chainPattern), new RegExp(rulePattern)];

  return firewall.rulesets.flatMap(({ command, text }) =>
    savedTables(text).flatMap(({ name: table, ...all }): TableLeftover[] => {
      const jumpedTo = new Set(all.rules.filter(({ text }) => ownRule.test(text)).map(({ target }) => target));
      const chains = new Set(
        all.chains
          .map(({ name }) => name)
          .filter((chain) => ownChain.test(chain) || (perPodChain.test(chain) && jumpedTo.has(chain))),
      );
      const rules = all.rules
        .filter(({ text, chain, target }) => !chains.has(chain) && (ownRule.test(text) || chains.has(target)))
        .map(({ text }) => text);
      if (chains.size + rules.length === 0) return [];
      return [{ kind: 'iptables', command, table, chainPattern, rulePattern, chains: [...chains], rules }];
    }),
  );
}

/** The ipsets that rules will still refer to once these are removed. The kernel refuses to destroy them. */
export function setsInUse(firewall: FirewallFacts, removed: LeftoverTarget[]): Set<string> {
  const staying = firewall.rulesets.flatMap(({ command, text }) =>
    savedTables(text).flatMap(({ name: table, rules }) => {
      const here = removed.filter(
        (item): item is TableLeftover => item.kind === 'iptables' && item.command === command && item.table === table,
      );
      const gone = new Set(here.flatMap((item) => [...item.chains, ...item.rules]));
      return rules.filter(({ text, chain }) => !gone.has(text) && !gone.has(chain));
    }),
  );
  return new Set(
    staying.flatMap(({ text }) => [...text.matchAll(/--(?:match|add|del)-set (\S+)/g)].map(([, set = '']) => set)),
  );
}
