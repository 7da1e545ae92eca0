import type { Entries } from './entry.js';

export const fileErrors = {
  'file-unreadable': {
    severity: 'error',
    exit: '2',
    meaning: 'A file is missing, or past 5 MB, 5,000 hosts or the alias limit',
    remedy: 'Check the path.',
  },
  'file-too-large': {
    severity: 'error',
    exit: '2',
    meaning: 'A file is missing, or past 5 MB, 5,000 hosts or the alias limit',
    remedy: 'Check the path.',
  },
  'too-many-hosts': {
    severity: 'error',
    exit: '2',
    meaning: 'A file is missing, or past 5 MB, 5,000 hosts or the alias limit',
    remedy: 'Check the path.',
  },
  'too-many-aliases': {
    severity: 'error',
    exit: '2',
    meaning: 'A file is missing, or past 5 MB, 5,000 hosts or the alias limit',
    remedy: 'Check the path.',
  },
  'yaml-invalid': {
    severity: 'error',
    exit: '2',
    meaning: 'Bad syntax, an unknown key or a bad value',
    remedy: 'Correct the line that is named.',
  },
  'inventory-invalid': {
    severity: 'error',
    exit: '2',
    meaning: 'Bad syntax, an unknown key or a bad value',
    remedy: 'Correct the line that is named.',
  },
  'playbook-invalid': {
    severity: 'error',
    exit: '2',
    meaning: 'Bad syntax, an unknown key or a bad value',
    remedy: 'Correct the line that is named.',
  },
  'inventory-missing': {
    severity: 'error',
    exit: '2',
    meaning: 'No inventory, or an empty variable or secret file',
    remedy: 'Provide it.',
  },
  'secret-missing': {
    severity: 'error',
    exit: '2',
    meaning: 'No inventory, or an empty variable or secret file',
    remedy: 'Provide it.',
  },
  'config-invalid': {
    severity: 'error',
    exit: '2',
    meaning: 'kk would stop on the config, or [misread it](inventory.md#what-is-refused)',
    remedy: 'Correct the line that is named.',
  },
  'config-clash': {
    severity: 'error',
    exit: '2',
    meaning: "Another entry has the host's name or address",
    remedy: 'Correct one of the two.',
  },
  'config-not-editable': {
    severity: 'error',
    exit: '2',
    meaning: 'The edit would change another part of the file',
    remedy: 'Write the lists without aliases.',
  },
  'address-unknown': {
    severity: 'error',
    exit: '2',
    meaning: '`config add` cannot resolve the name',
    remedy: '`--address`.',
  },
  'config-changed': {
    severity: 'error',
    exit: '1',
    meaning: 'The config was saved by something else during the run',
    remedy: 'Run the same command again.',
  },
  'expansion-state-unreadable': {
    severity: 'error',
    exit: '3',
    meaning: 'The ConfigMap `kube-system/nodejoin` is damaged, or from a later release',
    remedy: 'Upgrade nodejoin.',
  },
  'systemd-missing': {
    severity: 'error',
    exit: '2, 1',
    meaning: 'The timer cannot be installed',
    remedy: '`--cron`.',
  },
  'systemctl-failed': {
    severity: 'error',
    exit: '2, 1',
    meaning: 'The timer cannot be installed',
    remedy: '`--cron`.',
  },
} satisfies Entries;
