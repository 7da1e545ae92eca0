import { mustRun, type Shell } from '../../model/shell.js';
import { valuesOf } from '../../util/text.js';
import script from './inspect.sh';
import type { Kk } from './options.js';
import securePath from './secure-path.sh';
import { setUpOf } from './set-up.js';

/** What kk will trip over or change on one host. */
export interface Inspection {
  hostname: string;
  /** Commands without which the pre-check of kk 3 fails, or that kk 4 installs. */
  missing: string[];
  /** kk 4 installs them only on Ubuntu, CentOS and Kylin. */
  getsPackages: boolean;
  firewall: string | undefined;
  selinuxEnforcing: boolean;
  swapOn: boolean;
  /** Mounts that kk would take for swap, and comment out of fstab. */
  swapLikeMounts: string[];
  /** How many of root's cron jobs have a `#` in their line, for which kk 1 drops them. */
  commentedCronJobs: number;
  /** It uses the nft backend and has the legacy one too. */
  usesNft: boolean;
  inOtherTimezone: boolean;
  /** sudo's secure_path lacks /usr/local/bin. */
  lacksSecurePath: boolean;
  /** Those in the file of chrony's that kk edits. */
  timeServers: string[];
  haproxyImage: string | undefined;
  etcdVersion: string | undefined;
  /** Of the disks that kk is told to format, those that are not mounted as it wants them. */
  disks: { device: string; isBlank: boolean }[];
  etcd: 'running' | 'stopped' | 'absent';
  /** On a joining host, the path of the kubelet's unit file. */
  kubeletUnit: string | undefined;
  kubeletActive: boolean;
  /** On a joining host, what each runtime's `--version` prints. */
  banners: { docker: string | undefined; containerd: string | undefined };
  /** The kinds of document in /etc/kubernetes/kubeadm-config.yaml. */
  kubeadmKinds: string[];
  /** An earlier run ended before it had restored /etc/hosts. */
  cutOff: boolean;
}

export async function inspect(kk: Kk, shell: Shell, role: 'etcd' | 'joining' | 'other'): Promise<Inspection> {
  const tools = kk.version.major === 4 ? 'socat conntrack ipset ebtables chronyd ipvsadm' : 'sudo socat conntrack';
  const { timezone = '', disks } = setUpOf(kk, shell.name);
  const args = [role, tools, timezone, ...disks.map(({ device }) => device)];
  const output = await mustRun(shell, 'see what kk would change', securePath + script, { args, timeoutMs: 30_000 });
  const all = (key: string): string[] => valuesOf(output, key, '=');
  const has = (key: string): boolean => all(key).length > 0;
  return {
    hostname: all('hostname').join(),
    missing: all('missing'),
    getsPackages: has('getsPackages'),
    firewall: all('firewall')[0],
    selinuxEnforcing: has('selinux'),
    swapOn: has('swap'),
    swapLikeMounts: all('fstabMount'),
    commentedCronJobs: all('cronJob').length,
    usesNft: has('iptables'),
    lacksSecurePath: has('securePath'),
    inOtherTimezone: has('timezone'),
    timeServers: all('timeServer'),
    haproxyImage: all('haproxy')[0],
    etcdVersion: all('etcdVersion')[0],
    disks: disks
      .filter(({ device, filesystem, mountpoint }) => !all('disk').includes(`${device} ${filesystem} ${mountpoint}`))
      .map(({ device }) => ({ device, isBlank: !all('disk').some((line) => line.trim().startsWith(`${device} `)) })),
    etcd: (all('etcd')[0] as Inspection['etcd'] | undefined) ?? 'absent',
    kubeletUnit: all('kubeletUnit')[0],
    kubeletActive: has('kubelet'),
    banners: { docker: all('docker')[0], containerd: all('containerd')[0] },
    kubeadmKinds: all('kubeadmKind'),
    cutOff: has('cutOff'),
  };
}
