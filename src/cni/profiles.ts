import type { DaemonSet } from 'kubernetes-types/apps/v1.js';
import type { ClusterNode, ClusterSnapshot, Cni } from '../model/cluster.js';
import { addressOf } from '../util/ip.js';
import type { CniProfile } from './profile.js';
import { unknown } from './unknown.js';

const known = import.meta.glob<CniProfile>('./known/*.ts', { eager: true, import: 'profile' });

export const profiles = Object.values(known).sort((a, b) => Number(!!a.yields) - Number(!!b.yields));

export const profileOf = ({ name }: { name: string }): CniProfile => profiles.find((it) => it.name === name) ?? unknown;

export const isKnownCni = (cni: { name: string }): boolean => profileOf(cni) !== unknown;

/** Multus runs beside a CNI, and hands pods on to it. */
export const multusDaemonSet = /^(kube-)?multus(-ds.*)?$/;

/** The cluster's CNI. A DaemonSet that wants no pods is what a migration left, or one for another architecture. */
export function findCni(daemonSets: DaemonSet[]): { profile: CniProfile; daemonSet: DaemonSet } {
  const inUse = daemonSets.filter(({ status }) => status?.desiredNumberScheduled !== 0);
  for (const profile of profiles) {
    const daemonSet = inUse.find(({ metadata }) => profile.daemonSet?.test(metadata?.name ?? ''));
    if (daemonSet) return { profile, daemonSet };
  }
  return { profile: unknown, daemonSet: {} };
}

/** The address that a Node's CNI announces as its end of the tunnels and sessions. */
export function announcedAddress(cni: Cni, { annotations }: Pick<ClusterNode, 'annotations'>): string | undefined {
  const announced = annotations[profileOf(cni).addressNote ?? ''];
  return announced && addressOf(announced);
}

/** A live Node comes before a dead one whose address it has taken. */
export function nodeAt({ cni, nodes }: ClusterSnapshot, address: string): ClusterNode | undefined {
  const found = nodes.filter((node) => node.addresses.includes(address) || announcedAddress(cni, node) === address);
  return found.find(({ ready }) => ready) ?? found[0];
}
