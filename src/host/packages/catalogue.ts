import type { SystemFacts } from '../../model/facts.js';

interface Package {
  /** Having this command is what counts, however it got there. */
  command: string;
  deb?: string;
  rpm?: string;
}

// By generic name, which is also the distribution's own unless another is given.
const catalogue: Record<string, Package> = {
  socat: { command: 'socat' },
  conntrack: { command: 'conntrack', rpm: 'conntrack-tools' },
  chrony: { command: 'chronyd' },
  ipset: { command: 'ipset' },
  ipvsadm: { command: 'ipvsadm' },
  ebtables: { command: 'ebtables' },
  ethtool: { command: 'ethtool' },
  iptables: { command: 'iptables' },
  iproute: { command: 'ip', deb: 'iproute2' },
  'util-linux': { command: 'nsenter' },
  curl: { command: 'curl' },
  openssl: { command: 'openssl' },
  tar: { command: 'tar' },
  'nfs-client': { command: 'mount.nfs', deb: 'nfs-common', rpm: 'nfs-utils' },
  'iscsi-client': { command: 'iscsiadm', deb: 'open-iscsi', rpm: 'iscsi-initiator-utils' },
  'ceph-client': { command: 'rbd', deb: 'ceph-common', rpm: 'ceph-common' },
  'glusterfs-client': { command: 'mount.glusterfs', rpm: 'glusterfs-fuse' },
};

export const packageCommands = Object.values(catalogue).map(({ command }) => command);

/** The generic name for a distribution's own, so that `nfs-utils` in a playbook also works on Ubuntu. */
export function genericName(name: string): string {
  return Object.entries(catalogue).find(([, { deb, rpm }]) => name === deb || name === rpm)?.[0] ?? name;
}

/** Undefined for a package that only the package database can tell about. */
export function commandOf(name: string): string | undefined {
  return catalogue[genericName(name)]?.command;
}

export function nativeName(name: string, system: Pick<SystemFacts, 'packageManager' | 'osId'>): string {
  const generic = genericName(name);
  if (generic === 'iscsi-client' && ['openeuler', 'kylin'].includes(system.osId)) return 'open-iscsi';
  return catalogue[generic]?.[system.packageManager === 'apt' ? 'deb' : 'rpm'] ?? generic;
}
