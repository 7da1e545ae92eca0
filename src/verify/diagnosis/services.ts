// Why Service addresses do not work where pods' own addresses do, and what the playbook asks for.
import { profileOf } from '../../cni/profiles.js';
import type { FindingId } from '../../findings/catalogue.js';
import { savedTables } from '../../firewall/iptables.js';
import { known } from '../../model/fact.js';
import { addressOf } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { failuresOf } from '../observation.js';
import {
  type Case,
  type Cause,
  type DiagnosedProblem,
  lines,
  throughServices,
  withoutPods,
  type Symptom,
} from './case.js';
import { failsEverywhere, peersOn } from './dns.js';
import { serviceBlockages } from './firewall.js';
import { firewallProblem } from './network.js';

function proxyProblem(subject: Case, explains: Symptom[]): DiagnosedProblem {
  const mode = subject.evidence.cluster.proxyMode;
  return {
    id: 'kube-proxy-down',
    summary: subject.shows('system:proxy')
      ? `kube-proxy is not running on ${subject.name}, so Service addresses are not kept up there.`
      : `Service addresses do not work on ${subject.name}: kube-proxy has not set up its ${mode} rules.`,
    evidence: lines(
      subject.details('system-pods', 'service-', 'dns-service'),
      subject.passes('dns-pods') && 'The DNS pods answer at their own addresses.',
      subject.wordsOf('proxy').slice(-3),
    ),
    remedy: `Mend what its log names${mode === 'ipvs' ? ' (IPVS needs the ip_vs modules and ipset)' : ''}, or try: ${subject.recreate('proxy')}. ${subject.again}`,
    explains: ['system:proxy', ...explains],
  };
}

/** A CNI that finds the API through its Service cannot start before the proxy has. */
export const proxyPodDown: Cause = (subject) => {
  if (!subject.shows('system:proxy')) return undefined;
  return proxyProblem(subject, subject.shows('system:cni') ? withoutPods : throughServices);
};

export function lacksBridgeNat({ evidence }: Case): boolean {
  const { cluster, sandbox, peers } = evidence;
  const bridged = profileOf(cluster.cni).bridged === true && cluster.proxyMode !== undefined;
  return bridged && sandbox?.bridgeNat === false && peers[0]?.bridgeNat === true;
}

export function bridgeNatOff(subject: Case): DiagnosedProblem {
  return {
    id: 'br-netfilter-off',
    summary: `Bridged packets bypass NAT on ${subject.name}, so a Service fails whenever its pod is on the same node.`,
    evidence: lines(
      `net.bridge.bridge-nf-call-iptables is not 1 here, and is on ${subject.evidence.peers[0]?.name}.`,
      subject.details('dns-service'),
    ),
    remedy: `Run \`modprobe br_netfilter && sysctl -w net.bridge.bridge-nf-call-iptables=1\` on ${subject.name}, and make both last across boots.`,
    explains: throughServices,
  };
}

export const brNetfilterOff: Cause = (subject) => {
  const hostsDns = subject.evidence.dnsPods.some(({ node }) => node === subject.name);
  const fits = subject.shows('dns-service', 'service-ip') && subject.passes('service-api') && hostsDns;
  return fits && lacksBridgeNat(subject) ? bridgeNatOff(subject) : undefined;
};

export const serviceFirewall: Cause = (subject) => {
  const blockages = [
    ...(subject.shows('service-api') ? serviceBlockages(subject.evidence, 'api') : []),
    ...(subject.shows('dns-cache', 'dns-uncached') ? serviceBlockages(subject.evidence, 'dns') : []),
  ];
  if (blockages.length === 0) return undefined;
  return firewallProblem(subject, blockages, subject.details('service-api', 'dns-cache'), throughServices);
};

/** The proxy writes its rules for UDP and TCP together, so it is not to blame when only one of them fails. */
export const dnsServiceHalfOpen: Cause = (subject) => {
  const attempts = subject.probe('dns-service')?.attempts ?? [];
  const via = failuresOf(subject.probe('dns-service'))[0]?.via;
  const isHalfOpen = attempts.every((attempt) => (attempt.via === via) === (attempt.ending !== 'ok'));
  if (
    !via ||
    !isHalfOpen ||
    !subject.shows('dns-service') ||
    !subject.passes('dns-pods') ||
    !subject.passes('service-api')
  )
    return undefined;
  const addresses = subject.evidence.cluster.dns.service?.addresses ?? [];
  const rules = (known(subject.evidence.facts?.firewall)?.rulesets ?? [])
    .flatMap(({ text }) => savedTables(text).flatMap((table) => table.rules))
    .filter(({ target }) => target === 'DROP' || target === 'REJECT')
    .filter(({ conditions }) => conditions.some((word) => addresses.includes(addressOf(word))))
    .map(({ text }) => text);
  return {
    id: 'dns-path-broken',
    summary: `${via.toUpperCase()} to the DNS Service (${listOf(addresses)}) is lost on ${subject.name}, though the DNS pods answer it directly.`,
    evidence: lines(rules, subject.details('dns-service', 'dns-cache')),
    remedy: `${rules.length > 0 ? 'Remove the rules shown' : `Look for a filter on ${via.toUpperCase()} port 53 or stale conntrack entries`} on ${subject.name}. ${subject.again}`,
    explains: throughServices,
  };
};

export const serviceRulesMissing: Cause = (subject) => {
  if (!subject.shows('dns-service', 'service-ip') || !subject.passes('dns-pods')) return undefined;
  const { proxyMode, cni } = subject.evidence.cluster;
  if (proxyMode) return proxyProblem(subject, throughServices);
  return {
    id: 'service-routing-broken',
    summary: `Service addresses do not work on ${subject.name}; with no kube-proxy, ${cni.name} provides them.`,
    evidence: lines(
      subject.details('service-', 'dns-service'),
      'The DNS pods answer at their own addresses.',
      subject.wordsOf('cni').slice(-3),
    ),
    remedy: `Read the CNI agent's status and log on that node, or try: ${subject.recreate('cni')}. ${subject.again}`,
    explains: throughServices,
  };
};

export const apiUnreachable: Cause = (subject) => {
  if (!subject.shows('service-api') || !subject.passes('service-ip')) return undefined;
  const servers = listOf(subject.evidence.cluster.apiServers.map(({ address, port }) => `${address} port ${port}`));
  return {
    id: 'api-unreachable',
    summary: `Pods on ${subject.name} cannot reach the API Service, though other Services work.`,
    evidence: lines(subject.details('service-api')),
    remedy: `Let ${subject.name} and its pods reach ${servers}. ${subject.again}`,
    explains: ['service-api', 'job:'],
  };
};

export const registryOutOfReach: Cause = (subject) => {
  if (!subject.shows('registries')) return undefined;
  const failures = failuresOf(subject.probe('registries'));
  const untrusted = failures.every(({ ending }) => ending === 'wrong');
  return {
    id: 'image-pull',
    summary: `${subject.name} ${untrusted ? 'does not trust' : 'cannot reach'} ${listOf(failures.map((it) => it.subject))}, from which the reference node's pods come.`,
    evidence: lines(subject.details('registries'), 'The same test passes on the reference node.'),
    remedy: untrusted
      ? `Copy the reference node's CA or insecure-registry setting for it (certs.d, daemon.json or config.toml). ${subject.again}`
      : `Give ${subject.name} the reference node's route, name resolution and firewall opening for it. ${subject.again}`,
    explains: ['registries', 'job:'],
  };
};

const playbookKinds: { start: Symptom; id: FindingId; fails: string; explains: Symptom[] }[] = [
  { start: 'name:', id: 'name-unresolved', fails: 'does not resolve', explains: ['name:', 'url:', 'job:'] },
  { start: 'url:', id: 'url-unreachable', fails: 'does not answer', explains: ['url:', 'job:'] },
];

export const playbookTargets: Cause[] = playbookKinds.map(({ start, id, fails, explains }) => (subject) => {
  const failing = subject.symptoms(start);
  if (failing.length === 0 || !subject.passes('dns-resolver')) return undefined;
  const targets = listOf(failing.map((probe) => probe.slice(start.length)));
  const everywhere = failing.every((probe) => failsEverywhere(subject, probe));
  const { passing } = peersOn(subject, failing[0] ?? '');
  return {
    id,
    summary: everywhere
      ? `${targets}, which the playbook requires, ${fails} from any node. This is not the fault of ${subject.name}.`
      : `${targets}, which the playbook requires, ${fails} from ${subject.name}.`,
    evidence: lines(subject.details(start), passing.length > 0 && `It works from ${listOf(passing)}.`),
    remedy: everywhere
      ? `Bring it up, or correct the playbook. ${subject.again}`
      : `Cluster DNS works on this node, so look for a filter or policy between it and that server. ${subject.again}`,
    explains,
  };
});

export const hostPathMissing: Cause = (subject) => {
  const paths = subject.symptoms('path:').map((id) => id.slice('path:'.length));
  if (paths.length === 0) return undefined;
  return {
    id: 'host-path-missing',
    summary: `${subject.name} lacks ${listOf(paths)}, which the playbook says that pods mount.`,
    evidence: lines(subject.details('path:')),
    remedy: `Install or start what provides it on the other nodes. ${subject.again}`,
    explains: ['path:', 'job:'],
  };
};

export const smokeJobFailed: Cause = (subject) => {
  const jobs = subject.symptoms('job:');
  if (jobs.length === 0) return undefined;
  return {
    id: 'smoke-job-failed',
    summary: `The smoke Job ${listOf(jobs.map((id) => id.slice('job:'.length)))} failed on ${subject.name}, where all probes pass.`,
    evidence: lines(jobs.flatMap((id) => [...subject.details(id).slice(0, 1), subject.evidence.logs[id] ?? ''])),
    remedy: `Mend what its log names. ${subject.again}`,
    explains: ['job:'],
  };
};
