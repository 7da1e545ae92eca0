import type { FindingId } from '../../findings/catalogue.js';
import type { Severity } from '../../findings/entry.js';
import { problemOf, type Problem } from '../../model/problem.js';
import { listOf } from '../../util/text.js';
import { isProved } from '../observation.js';
import { bgpBlocked, brokenPeers } from './bgp.js';
import { Case, type Cause, type DiagnosedProblem, lines } from './case.js';
import { clusterDnsDown, nodeLocalDnsDown, resolvConfUpstream, searchDomainLeak } from './dns.js';
import type { Evidence } from './evidence.js';
import * as network from './network.js';
import { isOwnFault } from './own-fault.js';
import { policyDenies } from './policies.js';
import { podRouteMissing } from './routes.js';
import * as services from './services.js';
import * as startup from './startup.js';
import { dyingWorkloads } from './workloads.js';

/** From the root outwards. Each cause sees only the symptoms that no earlier one has explained. */
const causes: Cause[] = [
  startup.kubeletSilent,
  startup.imagePull,
  startup.staleCniConf,
  startup.staleBridge,
  startup.namedRefusal,
  startup.probeSandboxDies,
  services.proxyPodDown,
  network.forwardingOff,
  network.wrongInterface,
  network.podTrafficFirewall,
  bgpBlocked,
  startup.cniDown,
  startup.nodeNotReady,
  podRouteMissing,
  network.vtepMacStale,
  network.checksumOffload,
  network.overlayBlocked,
  network.mtuMismatch,
  policyDenies,
  clusterDnsDown,
  services.serviceFirewall,
  services.brNetfilterOff,
  services.dnsServiceHalfOpen,
  services.serviceRulesMissing,
  services.apiUnreachable,
  resolvConfUpstream,
  nodeLocalDnsDown,
  searchDomainLeak,
  network.kubeletPortBlocked,
  services.registryOutOfReach,
  ...services.playbookTargets,
  services.hostPathMissing,
  services.smokeJobFailed,
];

/** The severity is that of the symptoms: the catalogue's may be for the same fault as foreseen before the join. */
function rated({ id, summary, evidence, remedy }: DiagnosedProblem, severity: Severity): Problem {
  return problemOf(id, { severity, summary, evidence, remedy });
}

function undiagnosed(subject: Case): Problem {
  const { observations, gaps } = subject.evidence;
  const failing = subject.symptoms('');
  const unproved = observations.filter((it) => (failing.length > 0 ? failing.includes(it.id) : !isProved(it)));
  const ids = listOf(unproved.map(({ id }) => id));
  return problemOf('verify-undiagnosed', {
    summary:
      failing.length > 0
        ? `${ids} failed on ${subject.name}, and the evidence fits no cause that nodejoin knows.`
        : `${ids} could not be tried on ${subject.name}.`,
    evidence: lines(
      unproved.map(({ id, detail }) => `${id}: ${detail}`),
      gaps,
    ),
    remedy: `Start from these lines and the evidence archive. ${subject.again}`,
  });
}

/** What is worth knowing and does not keep the node from being released. */
function cautions(subject: Case, errors: Problem[]): Problem[] {
  const { evidence, name } = subject;
  const found = [...brokenPeers(subject), ...(subject.passes('pod-start') ? dyingWorkloads(evidence) : [])];
  const shared = evidence.observations.filter(({ result, waived }) => result === 'fail' && waived);
  if (shared.length > 0) {
    found.push(
      problemOf('fails-between-peers', {
        summary: `Healthy nodes fail ${listOf(shared.map(({ id }) => id))} just as ${name} does, so that is not held against it.`,
        evidence: lines(shared.map(({ id, detail }) => `${id}: ${detail}`)),
      }),
    );
  }
  if (services.lacksBridgeNat(subject) && !errors.some(({ id }) => id === 'br-netfilter-off')) {
    found.push(rated(services.bridgeNatOff(subject), 'warning'));
  }
  // Every node loses its first few packets; this is for one that would have lost workloads.
  if (evidence.readyEarlyMs > 10_000) {
    found.push(
      problemOf('ready-too-early', {
        summary: `${name} was Ready for ${Math.round(evidence.readyEarlyMs / 1000)} s before its pods worked.`,
        evidence: 'Probes failed for that long, and then passed with nothing changed by nodejoin.',
      }),
    );
  }
  return found;
}

/** The root causes first. A node that has not proved everything always gets an error. */
export function diagnose(evidence: Evidence, onOwnFault?: (id: FindingId) => void): Problem[] {
  const subject = new Case(evidence);
  const errors = evidence.obstacle ? [evidence.obstacle] : [];
  for (const cause of causes) {
    const found = cause(subject);
    if (!found || !subject.shows(...found.explains)) continue;
    errors.push(rated(found, 'error'));
    if (isOwnFault(subject, found)) onOwnFault?.(found.id);
    subject.explain(found.explains);
  }
  if (subject.shows('') || (errors.length === 0 && !evidence.observations.every(isProved))) {
    errors.push(undiagnosed(subject));
  }
  return [...errors, ...cautions(subject, errors)];
}
