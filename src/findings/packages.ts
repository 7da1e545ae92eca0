import type { Entries } from './entry.js';

export const packages = {
  'missing-packages': {
    severity: 'error',
    when: 'error; warning for chrony and the IPVS tools',
    meaning:
      'No socat, conntrack, iptables, `ip`, `nsenter`, tar (for kk), package of the playbook, or storage client that the reference has. chrony is not asked for where ntpd or timesyncd runs, unless the config has kk set the time. Or a package is only half installed',
    remedy: 'Install or finish them.',
    fixed: 'default',
  },
  'package-lock-held': {
    severity: 'error',
    meaning: 'Another apt, dnf or yum kept its lock for 10 minutes',
    remedy: 'Let it finish, or end it if it hangs, and run the same command again.',
  },
  'package-repository-dead': {
    severity: 'error',
    meaning: "The host's repository does not answer or is gone, as CentOS 7's are",
    remedy: "Mend the repository, or set the playbook's `packageFolder`.",
  },
  'package-not-found': {
    severity: 'error',
    meaning: 'No repository has that name',
    remedy: 'Correct the name, enable a repository, or set `packageFolder`.',
  },
  'package-install-failed': {
    severity: 'error',
    meaning: 'The package manager failed for another reason, which the report quotes',
    remedy: 'Mend that on the host.',
  },
  'time-sync-off': {
    severity: 'warning',
    meaning: 'No time daemon runs, it is not in sync, or it does not start at boot',
    remedy: "Point it at the peers' servers (or `pin.timeServers`) and open UDP 123.",
    fixed: 'default',
  },
  'clock-skew': {
    severity: 'error',
    meaning:
      "The measured offset from the control plane is over the playbook's limit. Skipped when the link is too slow to tell",
    remedy: 'Sync the host; or the control plane, if that is the one adrift.',
    fixed: 'default',
  },
} satisfies Entries;
