import { known, need, UnknownFact } from '../../model/fact.js';
import type { ControlPlaneFacts } from '../../model/facts.js';
import type { ClusterContext } from '../../model/plan.js';
import { fingerprintsOf } from '../../util/certificates.js';
import type { Rules } from '../rule.js';

const dayMs = 86_400_000;

function factsOf({ controlPlane }: ClusterContext): ControlPlaneFacts {
  const facts = need(controlPlane.facts.controlPlane);
  if (!facts) throw new UnknownFact(`${controlPlane.node.name} has no certificates in /etc/kubernetes/pki`);
  return facts;
}

export const controlPlaneRules: Rules<ClusterContext> = {
  'cluster-certs-expired'(context) {
    const { certificates, readAt } = factsOf(context);
    const { name } = context.controlPlane.node;
    const authority = certificates.find(({ file }) => file.endsWith('/ca.crt'));
    const offered = fingerprintsOf(context.cluster.caCertificate);
    if (authority && offered.length > 0 && !offered.includes(authority.fingerprint)) {
      return {
        summary: 'The CA that the cluster offers to joining nodes is not the one that it now uses.',
        evidence: `${authority.file} on ${name}: ${authority.fingerprint}; kube-public/cluster-info: ${offered.join(', ')}`,
        remedy: `Run "kubeadm init phase bootstrap-token" on ${name} to publish the current CA.`,
      };
    }
    const now = readAt + (known(context.controlPlane.facts.clock)?.offsetMs ?? 0);
    const ending = certificates.filter(({ notAfter }) => notAfter < now + 30 * dayMs);
    if (ending.length === 0) return undefined;
    const days = (Math.min(...ending.map(({ notAfter }) => notAfter)) - now) / dayMs;
    return {
      severity: days < 0 ? 'error' : 'warning',
      summary: `A certificate of the control plane ${days < 0 ? 'has expired' : `expires in under ${Math.ceil(days)} days`}.`,
      evidence: ending
        .map(({ file, notAfter }) => `${file} on ${name} ends ${new Date(notAfter).toISOString().slice(0, 10)}`)
        .join('; '),
    };
  },

  'token-invalid'(context) {
    const { controllerManager } = factsOf(context);
    const { name } = context.controlPlane.node;
    if (!controllerManager) throw new UnknownFact(`kube-controller-manager is no static pod on ${name}`);
    const { running, controllers } = controllerManager;
    // `*` leaves the signer out.
    const signs = controllers.some((controller) => /^bootstrap-?signer/.test(controller));
    if (running && signs) return undefined;
    const hasStandby = context.cluster.nodes.some((node) => node.controlPlane && node.ready && node.name !== name);
    return {
      severity: hasStandby ? 'warning' : 'error',
      summary: `Nothing on ${name} signs join tokens, and a host cannot join with an unsigned one.`,
      evidence: running
        ? `kube-controller-manager has --controllers=${controllers.join(',')}`
        : 'kube-controller-manager is not running',
      remedy: running
        ? `Add bootstrapsigner to --controllers in its manifest on ${name}.`
        : `Read its log on ${name} and get it running.`,
    };
  },
};
