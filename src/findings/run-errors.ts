import type { Entries } from './entry.js';

export const runErrors = {
  usage: {
    severity: 'error',
    exit: '2',
    meaning: 'A wrong command or flag',
    remedy: 'See `--help`.',
  },
  'value-invalid': {
    severity: 'error',
    exit: '2',
    meaning: 'A wrong value',
    remedy: 'See `--help`.',
  },
  'confirmation-needed': {
    severity: 'error',
    exit: '2',
    meaning: 'A yes is needed, and nobody could be asked',
    remedy: 'Run the same command with --yes to go ahead with this plan.',
  },
  declined: {
    severity: 'error',
    exit: '2',
    meaning: 'The answer was not yes',
    remedy: 'Run the same command when you are ready.',
  },
  'config-missing': {
    severity: 'error',
    exit: '2',
    meaning: 'No KubeKey config was found',
    remedy: 'Name it with `-f`.',
  },
  'kk-missing': {
    severity: 'error',
    exit: '2',
    meaning: 'No kk was found',
    remedy:
      'Name the kk that built the cluster with --kk. A join that kk has not begun can do without it: --engine kubeadm.',
  },
  'config-unwritable': {
    severity: 'error',
    exit: '2',
    meaning: 'The config, its folder or its backup cannot be written',
    remedy: 'Run as a user who may, or make room.',
  },
  'kubeconfig-mismatch': {
    severity: 'error',
    exit: '2',
    meaning: 'The kubeconfig leads to another cluster',
    remedy: "Give this cluster's kubeconfig, or none: nodejoin then runs kubectl on the control plane.",
  },
  'reference-unusable': {
    severity: 'error',
    outcome: 'blocked',
    exit: '2 or 3',
    meaning: 'The named reference is not a healthy Node, or none is',
    remedy: 'Name another, or mend a node.',
  },
  'control-plane-unreachable': {
    severity: 'error',
    outcome: 'blocked',
    exit: '3',
    meaning: "No control-plane host gives access; each one's cause is shown",
    remedy: 'Mend one.',
  },
  'plan-changed': {
    severity: 'error',
    outcome: 'blocked',
    exit: '3',
    meaning:
      'There is more to do than was agreed to: the plan grew between the question and the lock, data landed on a node that was to be drained, or a fix that another uncovered was declined',
    remedy: 'Run the same command again to see the new plan.',
  },
  busy: {
    severity: 'error',
    outcome: 'busy',
    exit: '5',
    meaning: 'Another run holds the lock',
    remedy: 'Wait for it.',
  },
  'lock-lost': {
    severity: 'error',
    exit: '1',
    meaning: 'The Lease could not be renewed, or was taken',
    remedy: 'Run the command again.',
  },
  'kubectl-missing': {
    severity: 'error',
    exit: '1',
    meaning: 'kubectl is absent',
    remedy: 'Install kubectl there, in /usr/local/bin.',
  },
  'api-forbidden': {
    severity: 'error',
    exit: '1',
    meaning: 'The API refused a request for lack of rights, or by an admission rule',
    remedy: "Check the kubeconfig's rights and the cluster's admission rules.",
  },
  'api-invalid': {
    severity: 'error',
    exit: '1',
    meaning: 'The API refused a request as invalid',
    remedy: 'Correct the value that the message names.',
  },
  'api-conflict': {
    severity: 'error',
    exit: '1',
    meaning: 'The object exists already, or has changed meanwhile',
    remedy: 'Something else changed it. Run the same command again.',
  },
  'api-not-found': {
    severity: 'error',
    exit: '1',
    meaning: 'The API has no such object',
    remedy: 'Something else removed it. Run the same command again.',
  },
  'api-error': {
    severity: 'error',
    exit: '1',
    meaning: 'The API refused a request for another reason',
    remedy: "Look at the API server's log.",
  },
  'command-failed': {
    severity: 'error',
    exit: '1',
    meaning: 'A step on a host failed; its last lines are shown',
    remedy: 'Mend that on the host.',
  },
  'disk-full': {
    severity: 'error',
    exit: '1',
    meaning: "The bastion's disk is full",
    remedy: 'Free some space and run the same command again.',
  },
  interrupted: {
    severity: 'error',
    outcome: 'interrupted',
    exit: '128+n',
    meaning: 'A signal',
    remedy: 'Run the same command again.',
  },
  unexpected: {
    severity: 'error',
    exit: '1',
    meaning: 'A fault in nodejoin',
    remedy: 'Run the same command again with --verbose; if it fails the same way, report it with the journal.',
  },
} satisfies Entries;
