// Whether the evidence shows that a cause lies with the node itself. A cause that is not listed here never does.
import type { FindingId } from '../../findings/catalogue.js';
import { unique } from '../../util/collections.js';
import { failuresOf } from '../observation.js';
import type { Case, DiagnosedProblem, Symptom } from './case.js';
import { failsEverywhere, peersOn } from './dns.js';
import { kubeletBlockages } from './firewall.js';

/** Read from the node's own settings, links or kubelet. */
const seenOnTheNode: FindingId[] = [
  ...(['node-not-ready', 'stale-cni-conf', 'stale-bridge', 'stale-ipam', 'resolv-conf-missing', 'disk-low'] as const),
  ...(['cgroup-driver-mismatch', 'ipset-incompatible', 'forwarding-off', 'wrong-interface', 'vtep-mac-stale'] as const),
  ...(['br-netfilter-off', 'host-path-missing', 'search-domain-leak'] as const),
];

/** A broken DaemonSet, registry or upstream server shows in the same way on every node. */
const unlessShared: FindingId[] = [
  ...([
    'cni-down',
    'kube-proxy-down',
    'nodelocaldns-down',
    'service-routing-broken',
    'dns-path-broken',
    'image-pull',
  ] as const),
  ...(['sandbox-dies', 'resolv-conf-upstream', 'api-unreachable', 'name-unresolved', 'url-unreachable'] as const),
];

/** Either end could be the cause. */
const onThePath: FindingId[] = ['overlay-blocked', 'mtu-mismatch', 'checksum-offload'];

function hasWitness(subject: Case, symptoms: Symptom[]): boolean {
  if (symptoms.some((id) => failsEverywhere(subject, id))) return false;
  const runsPods = subject.evidence.peers.some(({ podAddresses }) => podAddresses.length > 0);
  return runsPods || symptoms.some((id) => peersOn(subject, id).passing.length > 0);
}

/** One lost peer may be that peer's doing. Two are not, since failures that peers share among themselves are waived. */
function losesEveryPeer(subject: Case, symptoms: Symptom[]): boolean {
  const probes = symptoms.filter((id) => id.startsWith('pod-')).map((id) => subject.probe(id));
  const lost = unique(probes.flatMap(failuresOf).map((attempt) => attempt.subject));
  const peers = unique(subject.evidence.peers.map(({ name }) => name));
  return peers.length >= 2 && peers.every((name) => lost.includes(name));
}

/** Ask before the problem's symptoms are closed. */
export function isOwnFault(subject: Case, { id, explains, seenOn }: DiagnosedProblem): boolean {
  const symptoms = subject.symptoms(...explains);
  if (id === 'host-firewall') return seenOn === subject.name;
  if (id === 'kubelet-port-blocked') return kubeletBlockages(subject.evidence).length > 0;
  if (onThePath.includes(id)) return losesEveryPeer(subject, symptoms);
  return unlessShared.includes(id) ? hasWitness(subject, symptoms) : seenOnTheNode.includes(id);
}
