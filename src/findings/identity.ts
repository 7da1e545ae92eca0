import type { Entries } from './entry.js';

export const identity = {
  'hostname-invalid': {
    severity: 'info',
    when: "info for the host's own name; for the Node's, the run stops with exit 2",
    meaning: 'Capitals, underscores, or over 63 characters',
    remedy: 'Choose a name of lower-case letters, digits and hyphens, and say where the host is with --address.',
  },
  'host-in-use': {
    severity: 'error',
    when: 'error, for `add` and `clean`',
    meaning:
      "The address leads to the machine that nodejoin runs on, or to one that has both another host name and a TCP service that the reference node lacks, or ports that cannot be read. Stock daemons, monitoring agents and pods do not count; on loopback, only a database's or NFS's port does",
    remedy: 'Correct the address; if the machine is the right one, `--skip host-in-use`.',
  },
  'batch-clash': {
    severity: 'error',
    unwaivable: true,
    meaning: 'Two hosts of one run share a name or an address, or are one machine',
    remedy: 'Name each machine once, with an address of its own.',
  },
  'cloned-identity': {
    severity: 'warning',
    when: 'warning; error under Weave or for a MAC',
    meaning: "The machine id, product UUID or MAC is also a Node's or another new host's",
    remedy: 'Empty /etc/machine-id, run systemd-machine-id-setup and reboot; change a UUID or MAC in the hypervisor.',
  },
  'arch-mismatch': {
    severity: 'error',
    when: 'error for a wrong entry; warning for the first node of its kind',
    meaning: "The config's entry names another architecture, or no node has this one",
    remedy: 'Correct `arch`; check the images.',
  },
} satisfies Entries;
