import { profileOf } from '../../cni/profiles.js';
import { savedTables } from '../../firewall/iptables.js';
import { known } from '../../model/fact.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import { probeLabel } from '../pods/manifest.js';
import { fromPods, lines, type Cause } from './case.js';
import { failsEverywhere } from './dns.js';
import type { Evidence } from './evidence.js';
import { deviceFor } from './firewall.js';

function policiesOnProbe({ cluster, facts, sandbox, policies = [] }: Evidence): string[] {
  const { policiesOn } = profileOf(cluster.cni);
  const link = facts && sandbox?.addresses[0] && deviceFor(facts, sandbox.addresses[0]);
  if (!policiesOn || !link) return policies;
  return unique((known(facts.firewall)?.rulesets ?? []).flatMap(({ text }) => policiesOn(savedTables(text), link)));
}

/** Ready DNS servers that are silent to the probe pod of every node, where a policy selects those pods. */
export const policyDenies: Cause = (subject) => {
  const silent = subject.symptoms('dns-pods', 'dns-service', 'dns-cache').filter((id) => {
    const attempts = subject.probe(id)?.attempts ?? [];
    return failsEverywhere(subject, id) && attempts.length > 0 && attempts.every(({ ending }) => ending === 'timeout');
  });
  const isDnsReady = subject.evidence.dnsPods.some(({ ready }) => ready);
  const policies = silent.length > 0 && isDnsReady ? policiesOnProbe(subject.evidence) : [];
  if (policies.length === 0) return undefined;
  return {
    id: 'network-policy',
    summary: `The network policy ${listOf(policies)} keeps the probe pods from DNS on every node. This is not the fault of ${subject.name}.`,
    evidence: lines(`It selects ${subject.evidence.probePod}, and the DNS pods are ready.`, subject.details(...silent)),
    remedy: `Allow the traffic of pods labelled ${probeLabel.join('=')}, or set the playbook's verify.namespace to one that the policy spares. ${subject.again}`,
    explains: fromPods,
  };
};
