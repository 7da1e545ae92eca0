import type { Entries } from './entry.js';

export const afterJoin = {
  'pod-route-missing': {
    severity: 'error',
    ownFault: 'always',
    meaning: "The node lacks a route to another node's pods that a healthy node has",
    remedy: "Recreate the node's CNI pod, and keep network managers off its links.",
  },
  'vtep-mac-stale': {
    severity: 'error',
    ownFault: 'always',
    meaning: "flannel's link has another MAC than the Node announces",
    remedy: "Recreate the node's flannel pod.",
  },
  'cni-down': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: "The CNI's pod is not ready, for no cause above",
    remedy: 'Mend what its log names.',
  },
  'cni-unauthorized': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: "The API refuses the token of the CNI's plugin, so no pod starts",
    remedy: "Recreate the node's CNI pod, and check its clock.",
  },
  'peer-broken': {
    severity: 'warning',
    meaning: "A BGP peer of the node is down for the other nodes too. Not the node's fault",
    remedy: 'Bring that peer back, or delete its Node. Until then each new node waits four minutes for its routes.',
  },
  'network-policy': {
    severity: 'error',
    meaning: "A network policy keeps the probe pods from DNS on every node. Not the node's fault",
    remedy: "Allow the probe pods' traffic, or give them another `verify.namespace`.",
  },
  'node-not-ready': {
    severity: 'error',
    ownFault: 'always',
    meaning: 'The kubelet is stopped, silent or not Ready',
    remedy: "Read the kubelet's journal.",
  },
  'sandbox-dies': {
    severity: 'error',
    ownFault: 'unless-shared',
    when: 'error for the probe pod; warning for a workload',
    meaning: 'The pause process dies, usually of a memory limit',
    remedy: 'Correct the limit that it names, or free memory.',
  },
  'kube-proxy-down': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: 'kube-proxy is not ready, or Services fail where their pods answer',
    remedy: 'Mend or recreate its pod.',
  },
  'service-routing-broken': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: 'The same, in a cluster without kube-proxy',
    remedy: "Look at the CNI's agent.",
  },
  'dns-path-broken': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: 'The DNS Service fails over only one of UDP and TCP',
    remedy: 'Remove the filter.',
  },
  'nodelocaldns-down': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: "The node's DNS cache is not ready or gives no fresh answers",
    remedy: 'Mend or recreate its pod.',
  },
  'cluster-dns-down': {
    severity: 'error',
    meaning: "A DNS pod, or all of them, fails healthy nodes too. Not the node's fault",
    remedy: 'Mend the DNS pod that it names.',
  },
  'cluster-dns-degraded': {
    severity: 'warning',
    meaning: 'Some DNS pods are not ready',
    remedy: 'Look at them with `kubectl describe pod`.',
  },
  'name-unresolved': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: 'A name of the playbook fails while cluster DNS works',
    remedy: 'Bring it up, or correct the playbook.',
  },
  'url-unreachable': {
    severity: 'error',
    ownFault: 'unless-shared',
    meaning: 'A URL of the playbook fails while cluster DNS works',
    remedy: 'Bring it up, or correct the playbook.',
  },
  'host-path-missing': {
    severity: 'error',
    ownFault: 'always',
    meaning: 'The reference has a path of the playbook, and the node does not',
    remedy: 'Install what provides it.',
  },
  'smoke-job-failed': {
    severity: 'error',
    meaning: 'A smoke Job failed, could not start or ran out of time',
    remedy: 'Read its log in the finding.',
  },
  'smoke-job-invalid': {
    severity: 'error',
    exit: '2',
    meaning: "A smoke Job's file is not one Job",
    remedy: 'Correct the file.',
  },
  'variable-unset': {
    severity: 'error',
    exit: '2',
    meaning: "A smoke Job's file uses an unset variable",
    remedy: 'Correct the file, or pass `--var`.',
  },
  'fails-between-peers': {
    severity: 'warning',
    meaning: 'Healthy nodes fail a probe alike, as under a NetworkPolicy',
    remedy: "If a NetworkPolicy is the reason, set the playbook's verify.namespace to a namespace that it leaves open.",
  },
  'ready-too-early': {
    severity: 'info',
    meaning: 'A new node was Ready for over 10 s before its pods worked; the hold covered it',
    remedy: 'None now. After a reboot, cordon the node until `nodejoin verify` passes.',
  },
  'probe-tools-missing': {
    severity: 'error',
    meaning: 'The node lacks socat, nsenter or coreutils',
    remedy: 'Install them.',
  },
  'probe-pod-refused': {
    severity: 'error',
    meaning: 'A quota or admission rule refuses the probe pod, or the node is at its pod limit',
    remedy: 'Use another `verify.namespace`, or make room.',
  },
  'pause-image-unknown': {
    severity: 'error',
    meaning: 'Neither runtime, kubelet nor Node names a pause image',
    remedy: 'Start the runtime and the kubelet.',
  },
  'probe-failed': {
    severity: 'error',
    meaning: 'The probe pod could not be entered',
    remedy: 'Check that the login leads to that very machine, and that nsenter and socat work there.',
  },
  'node-not-found': {
    severity: 'error',
    meaning: 'The Node was deleted meanwhile',
    remedy: 'Find out who deleted it, then run `nodejoin add`.',
  },
  'verify-undiagnosed': {
    severity: 'error',
    meaning: 'A probe failed or could not run, and the evidence fits no cause',
    remedy: 'Start from the evidence archive.',
  },
  'probe-pods-left': {
    severity: 'warning',
    meaning: 'Deleting the probe pods failed',
    remedy: 'The next verify removes them.',
  },
  'evidence-not-saved': {
    severity: 'warning',
    meaning: 'Writing the evidence archive failed',
    remedy: 'Run `verify` again.',
  },
  'sandbox-gone': {
    severity: 'error',
    meaning: "The probe pod's sandbox ended while a probe was using it",
    remedy: 'Run `verify` again.',
  },
} satisfies Entries;
