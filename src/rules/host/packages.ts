import { commandOf, genericName, nativeName } from '../../host/packages/catalogue.js';
import { known, need } from '../../model/fact.js';
import type { HostFacts } from '../../model/facts.js';
import type { HostContext } from '../../model/plan.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import { bothSides, type Rules } from '../rule.js';
import { chronyNeed, keepTime } from './time.js';

// kk and kubeadm refuse a host without these, and the probes run on socat and nsenter.
const essential = ['socat', 'conntrack', 'iptables', 'iproute', 'util-linux'];

function has(facts: Pick<HostFacts, 'commands' | 'packages'>, name: string): boolean {
  const command = commandOf(name);
  return command ? Boolean(need(facts.commands)[command]) : need(facts.packages).includes(name);
}

function referenceHas({ reference: { facts } }: HostContext, name: string): boolean {
  return known<unknown>(commandOf(name) ? facts.commands : facts.packages) !== undefined && has(facts, name);
}

const runtimePackage = /^(docker|containerd|moby|runc)/;

function sentence(names: string[], state: string): string[] {
  return names.length > 0 ? [`${listOf(names, 10)} ${names.length > 1 ? 'are' : 'is'} ${state}.`] : [];
}

export const missingPackages: Rules = {
  'missing-packages'(context) {
    const { host, cluster, playbook } = context;
    const likePeers = (names: string[]): string[] => names.filter((name) => referenceHas(context, name));
    const required = [
      ...essential,
      // kk unpacks the CNI plugins with it.
      ...(context.engine.usesConfig ? ['tar'] : []),
      ...playbook.packages.map(genericName).filter((name) => name !== 'chrony'),
      ...likePeers(cluster.storage.map((kind) => `${kind}-client`)),
      ...(chronyNeed(context) === 'required' ? ['chrony'] : []),
    ];
    const wanted = [
      ...(chronyNeed(context) ? ['chrony'] : []),
      ...likePeers(cluster.proxyMode === 'ipvs' ? ['ipset', 'ipvsadm', 'ebtables'] : []),
    ];
    // Their commands may be there already.
    // eslint-disable-next-line no-restricted-syntax -- what is missing is worth saying, and unreadable leftovers block the host
    const unfinished = known(host.facts.leftovers)?.unfinishedPackages ?? [];
    const missing = unique([...required, ...wanted]).filter(
      (name) => !has(host.facts, name) && !unfinished.map(genericName).includes(name),
    );
    if (missing.length + unfinished.length === 0) return undefined;

    const system = need(host.facts.system);
    const isApt = system.packageManager === 'apt';
    const isRequired = (name: string): boolean => required.includes(genericName(name)) || runtimePackage.test(name);
    // apt finishes them by itself, and would upgrade one that it was given by name.
    const names = isApt ? missing : [...missing, ...unfinished];
    const packages = names.map((name) => nativeName(name, system));
    const installer = isApt ? 'apt-get' : system.packageManager;
    const commands = [
      ...(isApt && unfinished.length > 0 ? ['dpkg --configure -a'] : []),
      ...(names.length > 0 ? [`${installer} install ${packages.join(' ')}`] : []),
    ];
    const work = [
      missing.length > 0 && `install ${listOf(packages.slice(0, missing.length), 10)}`,
      unfinished.length > 0 && `finish installing ${listOf(unfinished, 10)}`,
    ];
    return {
      severity: [...missing, ...unfinished].some(isRequired) ? 'error' : 'warning',
      summary: [...sentence(missing, 'not installed'), ...sentence(unfinished, 'only half installed')].join(' '),
      evidence: bothSides(
        context,
        `lacks ${[...missing, ...unfinished].join(', ')}`,
        `has ${likePeers([...missing, ...unfinished]).join(', ') || 'none of them'}`,
      ),
      remedy: installer
        ? `Run "${commands.join('; ')}" on the host.`
        : `The host has no apt, dnf or yum: install ${listOf(packages, 10)} by other means.`,
      action: installer
        ? {
            id: 'install-packages',
            summary: work
              .filter(Boolean)
              .join(', and ')
              .replace(/^./, (first) => first.toUpperCase()),
            step: { kind: 'packages', names, optional: names.filter((name) => !isRequired(name)) },
          }
        : undefined,
      // It takes over from the daemon that kept time, with the distribution's sources.
      foresees: missing.includes('chrony')
        ? [{ id: 'time-sync-off', entails: ['clock-skew'], action: keepTime(context, 'chrony') }]
        : [],
    };
  },
};
