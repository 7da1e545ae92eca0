import type { FindingId } from '../findings/catalogue.js';
import type { MembershipFacts } from '../model/leftovers.js';
import { problemOf, type Problem } from '../model/problem.js';
import { listOf } from '../util/text.js';

/** What a host holds that cleaning, or the `kubeadm reset` that kk runs after a failed join, could destroy. */
export function dataAtRisk(name: string, membership: MembershipFacts): Problem[] {
  const { etcdData, controlPlaneManifests, otherDistributions } = membership;
  const ifAny = (signs: string[], id: FindingId, summary: string, remedy?: string): Problem[] =>
    signs.length > 0 ? [problemOf(id, { summary, evidence: `Found ${listOf(signs)}.`, remedy })] : [];
  return [
    ...ifAny(etcdData, 'etcd-data', `${name} holds etcd data, which a failed join can erase.`),
    ...ifAny(controlPlaneManifests, 'control-plane-host', `${name} is set up as a control-plane host.`),
    ...ifAny(
      otherDistributions,
      'foreign-cluster',
      `${name} is a node of another Kubernetes distribution.`,
      "Take it out of that cluster and run that distribution's uninstaller.",
    ),
  ];
}
