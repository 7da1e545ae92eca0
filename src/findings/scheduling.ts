import type { Entries } from './entry.js';

export const scheduling = {
  'expansion-stopped': {
    severity: 'warning',
    meaning: 'A joined node is still held, so `expand` adds nothing and exits 4',
    remedy: 'Mend the node, or `remove` it.',
  },
  'webhook-failed': {
    severity: 'warning',
    meaning: 'The webhook refused the post, or did not answer in time',
    remedy: 'Check `notify.webhook`.',
    fixed: 'The next run tries again',
  },
  'metrics-unwritable': {
    severity: 'warning',
    meaning: 'The metrics file could not be replaced',
    remedy: 'Check its folder.',
  },
  'timer-lacks-variable': {
    severity: 'warning',
    meaning: 'A secret or `KKZONE` comes from the environment, which a timer does not have',
    remedy: 'Use `{ file: PATH }`, or `cluster.env`.',
  },
  'timer-lacks-agent': {
    severity: 'warning',
    meaning: 'A login has no password and no key that opens by itself',
    remedy: 'Give one in the inventory.',
  },
  'timer-misses-window': {
    severity: 'warning',
    meaning: 'A maintenance window is no longer than `--every`',
    remedy: 'Run more often.',
  },
  'timer-has-no-hosts': {
    severity: 'warning',
    meaning: 'Every host of the inventory is `manual`',
    remedy: 'Set `due`.',
  },
} satisfies Entries;
