import { commandOf, genericName, nativeName } from '../../host/packages/catalogue.js';
import { known, need } from '../../model/fact.js';
import type { HostFacts } from '../../model/facts.js';
import type { HostContext } from '../../model/plan.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import { bothSides, type Rule } from '../rule.js';

// kk and kubeadm refuse a host without these, and the probes run on socat and nsenter.
const essential = ['socat', 'conntrack', 'iptables', 'iproute', 'util-linux'];

function has(facts: Pick<HostFacts, 'commands' | 'packages'>, name: string): boolean {
  const command = commandOf(name);
  return command ? Boolean(need(facts.commands)[command]) : need(facts.packages).includes(name);
}

function referenceHas({ reference: { facts } }: HostContext, name: string): boolean {
  return known<unknown>(commandOf(name) ? facts.commands : facts.packages) !== undefined && has(facts, name);
}

/** Installing chrony would remove or fight the daemon that already keeps time, so only kk's own need overrides that. */
function chronyNeed({ host, config, engine }: HostContext): 'required' | 'wanted' | undefined {
  const kkSetsTime = engine.usesConfig && (config?.settings.ntpServers.length || config?.settings.timezone);
  if (kkSetsTime) return 'required';
  return known(host.facts.timeSync)?.daemon ? undefined : 'wanted';
}

export const missingPackages: Rule = {
  id: 'missing-packages',
  check(context) {
    const { host, cluster, playbook } = context;
    const likePeers = (names: string[]): string[] => names.filter((name) => referenceHas(context, name));
    const required = [
      ...essential,
      ...playbook.packages.map(genericName).filter((name) => name !== 'chrony'),
      ...likePeers(cluster.storage.map((kind) => `${kind}-client`)),
      ...(chronyNeed(context) === 'required' ? ['chrony'] : []),
    ];
    const wanted = [
      ...(chronyNeed(context) ? ['chrony'] : []),
      ...likePeers(cluster.proxyMode === 'ipvs' ? ['ipset', 'ipvsadm', 'ebtables'] : []),
    ];
    const missing = unique([...required, ...wanted]).filter((name) => !has(host.facts, name));
    if (missing.length === 0) return undefined;

    const system = need(host.facts.system);
    const packages = missing.map((name) => nativeName(name, system));
    const installer = system.packageManager === 'apt' ? 'apt-get' : system.packageManager;
    return {
      severity: missing.some((name) => required.includes(name)) ? 'error' : 'warning',
      summary: `${listOf(missing, 10)} ${missing.length > 1 ? 'are' : 'is'} not installed.`,
      evidence: bothSides(
        context,
        `lacks ${missing.join(', ')}`,
        `has ${likePeers(missing).join(', ') || 'none of them'}`,
      ),
      remedy: installer
        ? `Run "${installer} install ${packages.join(' ')}" on the host.`
        : `The host has no apt, dnf or yum: install ${listOf(packages, 10)} by other means.`,
      action: installer
        ? {
            id: 'install-packages',
            summary: `Install ${listOf(packages, 10)}`,
            step: { kind: 'packages', names: missing, optional: missing.filter((name) => !required.includes(name)) },
          }
        : undefined,
    };
  },
};
