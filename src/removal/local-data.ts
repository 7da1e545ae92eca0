// Data that exists only on one node.
import type { PersistentVolume, Pod, Volume } from 'kubernetes-types/core/v1.js';
import { profiles } from '../cni/profiles.js';
import { isAtOrBelow } from '../leftovers/mounts.js';
import type { ClusterNode } from '../model/cluster.js';
import type { Mount } from '../model/facts.js';
import { belongsToNode, containersOf, fullName, hasController } from '../placement/pods.js';
import { allowsNode } from '../placement/selectors.js';
import { unique } from '../util/collections.js';
import { listOf } from '../util/text.js';
import type { Workloads } from './workloads.js';

/** What is known of the host's own disks; nothing, if it was not logged in to. */
export interface Disks {
  mounts: Mount[];
  /** Those of `idleHostPaths` that hold files. */
  filled: string[];
}

export interface Loss {
  /** Tells one loss from another, whatever its wording. */
  key: string;
  description: string;
  volume?: PersistentVolume;
}

// The host's own folders, which pods mount to watch or steer the host and not to keep anything.
const systemPath = new RegExp(
  '^/($|(proc|sys|dev|run|etc|boot|s?bin|lib(64)?|usr/(local/)?(s?bin|lib(64|exec)?|share/zoneinfo|src)|opt/cni|' +
    'var/(run|log|lib/(docker|containerd|kubelet|cni)))(/|$))|\\.sock$',
);
const cniPaths = profiles.flatMap(({ traces }) => traces.paths ?? []);
const isSystem = (path: string): boolean => systemPath.test(path) || cniPaths.some((own) => isAtOrBelow(path, own));
const temporaryPath = /^(\/var)?\/tmp(\/|$)/;
const sharedFileSystem = /^(nfs4?|cifs|smb3|ceph|lustre|gpfs|beegfs|gfs2|ocfs2|fuse\.(glusterfs|ceph.*|juicefs|s3fs))$/;

function isOnOwnDisk(path: string, { mounts }: Disks): boolean {
  const holding = mounts.filter(({ target }) => `${path}/`.startsWith(target.replace(/\/?$/, '/')));
  return !sharedFileSystem.test(holding.sort((a, b) => a.target.length - b.target.length).at(-1)?.type ?? '');
}

function writesTo(pod: Pod, { name }: Volume): boolean {
  const mounts = containersOf(pod).flatMap(({ volumeMounts = [] }) => volumeMounts.filter((one) => one.name === name));
  return mounts.some(({ readOnly }) => !readOnly);
}

/** The host's folders in which this pod may keep data. */
function foldersOf(pod: Pod, disks: Disks): string[] {
  return (pod.spec?.volumes ?? []).flatMap((volume) => {
    const { path, type = '' } = volume.hostPath ?? {};
    if (!path || isSystem(path) || temporaryPath.test(path) || /Socket|CharDevice/.test(type)) return [];
    return writesTo(pod, volume) && isOnOwnDisk(path, disks) ? path : [];
  });
}

function claimOf({ metadata, spec }: Pod, volume: PersistentVolume): Volume | undefined {
  const claim = volume.spec?.claimRef;
  if (!claim || claim.namespace !== metadata?.namespace) return undefined;
  return spec?.volumes?.find(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === claim.name);
}

/** A generic ephemeral volume goes with its pod, like an emptyDir. */
function isScratchOf({ metadata, spec }: Pod, volume: PersistentVolume): boolean {
  const claim = volume.spec?.claimRef;
  const isNamed = ({ name, ephemeral }: Volume): boolean =>
    Boolean(ephemeral) && `${metadata?.name}-${name}` === claim?.name;
  return claim?.namespace === metadata?.namespace && (spec?.volumes?.some(isNamed) ?? false);
}

function boundVolumes({ volumes }: Workloads): PersistentVolume[] {
  return volumes.filter(({ spec, status }) => spec?.claimRef && !['Released', 'Failed'].includes(status?.phase ?? ''));
}

export function volumesOf(pod: Pod, workloads: Workloads): PersistentVolume[] {
  return boundVolumes(workloads).filter((volume) => claimOf(pod, volume));
}

/** The folders of hostPath volumes that no pod uses now. Only a host can tell whether the data is there. */
export function idleHostPaths(workloads: Workloads): string[] {
  const isIdle = (volume: PersistentVolume): boolean =>
    !workloads.pods.some((pod) => pod.spec?.nodeName && claimOf(pod, volume));
  return unique(
    boundVolumes(workloads).flatMap((volume) => {
      const path = volume.spec?.hostPath?.path;
      return path && !isSystem(path) && isIdle(volume) ? path : [];
    }),
  );
}

/** The pods that a drain evicts. */
export function evictedFrom({ name }: ClusterNode, { pods }: Workloads): Pod[] {
  return pods.filter((pod) => pod.spec?.nodeName === name && !pod.metadata?.deletionTimestamp && !belongsToNode(pod));
}

/** What goes with the pods themselves. */
export function scratchDataOf(node: ClusterNode, workloads: Workloads): Loss[] {
  return evictedFrom(node, workloads).flatMap((pod) => {
    const name = fullName(pod);
    if (!hasController(pod)) return { key: `pod/${name}`, description: `the pod ${name}, which nothing will recreate` };
    return pod.spec?.volumes?.some(({ emptyDir, ephemeral }) => emptyDir ?? ephemeral)
      ? { key: `emptyDir/${name}`, description: `the emptyDir of ${name}` }
      : [];
  });
}

/** As CSI drivers of local disks do it, each under a label of its own. */
function isPinnedTo({ name, labels }: ClusterNode, { spec }: PersistentVolume): boolean {
  return (
    spec?.nodeAffinity?.required?.nodeSelectorTerms.every(({ matchExpressions = [], matchFields = [] }) =>
      [...matchExpressions, ...matchFields].some(
        ({ operator, values = [] }) =>
          operator === 'In' && values.length === 1 && [name, labels['kubernetes.io/hostname']].includes(values[0]),
      ),
    ) ?? false
  );
}

/** Persistent data that stays behind on the node, where no pod can reach it again. */
export function lostVolumesOf(node: ClusterNode, staying: ClusterNode[], workloads: Workloads, disks: Disks): Loss[] {
  // A pod that is being deleted counts: its successor would start elsewhere, without the data.
  const pods = workloads.pods.filter((pod) => pod.spec?.nodeName === node.name && !belongsToNode(pod));
  const isLost = (volume: PersistentVolume): boolean => {
    if (pods.some((pod) => isScratchOf(pod, volume))) return false;
    if (isPinnedTo(node, volume)) return true;
    const { hostPath, local, nodeAffinity } = volume.spec ?? {};
    const path = (hostPath ?? local)?.path;
    if (!path || !allowsNode(nodeAffinity?.required, node) || !isOnOwnDisk(path, disks)) return false;
    const isUsed = pods.some((pod) => claimOf(pod, volume));
    const isOnlyHere = Boolean(nodeAffinity) && !staying.some((other) => allowsNode(nodeAffinity?.required, other));
    return isUsed || isOnlyHere || disks.filled.includes(path);
  };
  const persistent = boundVolumes(workloads)
    .filter(isLost)
    .map((volume): Loss => {
      const { hostPath, local, claimRef } = volume.spec ?? {};
      const path = (hostPath ?? local)?.path;
      const users = pods.filter((pod) => claimOf(pod, volume)).map(fullName);
      const title = `the volume ${volume.metadata?.name} of ${claimRef?.namespace}/${claimRef?.name}`;
      return {
        volume,
        key: `volume/${volume.metadata?.name}`,
        description: `${title}${path ? ` in ${path}` : ''}${users.length > 0 ? `, used by ${listOf(users)}` : ''}`,
      };
    });
  const folders = pods.flatMap((pod) =>
    foldersOf(pod, disks).map((path) => ({
      key: `hostPath/${fullName(pod)}${path}`,
      description: `the hostPath ${path}, used by ${fullName(pod)}`,
    })),
  );
  return [...persistent, ...folders];
}

/** No pod moves away from these. Most are an agent's cache, but a storage daemon keeps its replicas in one. */
export function daemonDataOf({ name }: ClusterNode, { pods }: Workloads, disks: Disks): string[] {
  return pods
    .filter((pod) => pod.spec?.nodeName === name && belongsToNode(pod))
    .flatMap((pod) => foldersOf(pod, disks).map((path) => `${path} of ${fullName(pod)}`));
}
