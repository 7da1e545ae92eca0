import type { FindingId } from '../findings/catalogue.js';
import type { MembershipFacts } from '../model/leftovers.js';
import type { Problem } from '../model/problem.js';
import { listOf } from '../util/text.js';

/** An error that no flag lifts. */
export function refusal(id: FindingId, summary: string, evidence: string, remedy: string): Problem {
  return { id, severity: 'error', summary, evidence, remedy, unwaivable: true };
}

/** What a host holds that cleaning, or the `kubeadm reset` that kk runs after a failed join, could destroy. */
export function dataAtRisk(name: string, membership: MembershipFacts): Problem[] {
  const { etcdData, controlPlaneManifests, otherDistributions } = membership;
  const found: [string[], FindingId, string, string][] = [
    [
      etcdData,
      'etcd-data',
      `${name} holds etcd data, which a failed join can erase.`,
      'If that etcd is no longer needed, stop it and move its data elsewhere yourself.',
    ],
    [
      controlPlaneManifests,
      'control-plane-host',
      `${name} is set up as a control-plane host.`,
      'Use another host, or take this one out of its control plane and reset it yourself.',
    ],
    [
      otherDistributions,
      'foreign-cluster',
      `${name} is a node of another Kubernetes distribution.`,
      "Take it out of that cluster and run that distribution's uninstaller.",
    ],
  ];
  return found
    .filter(([signs]) => signs.length > 0)
    .map(([signs, id, summary, remedy]) => refusal(id, summary, `Found ${listOf(signs)}.`, remedy));
}
