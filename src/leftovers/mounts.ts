import type { Mount } from '../model/facts.js';

/** Below the kubelet's folder. A tmpfs here holds a copy of API objects or a pod's scratch space. Also in guards.sh. */
const podTmpfs =
  /^\/pods\/[^/]+\/(volumes\/kubernetes\.io~(secret|projected|downward-api|configmap|empty-dir)\/[^/]+|volume-subpaths\/[^/]+\/[^/]+\/[^/]+)$/;

/** The source of a `subPath` of one of those, which is on the kubelet's own disk. Also in observe.sh. */
const podFiles = /\/pods\/[^/]+\/volumes\/kubernetes\.io~(secret|projected|downward-api|configmap|empty-dir)\/[^/]+\/./;

export function isAtOrBelow(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Sorts what is mounted below the kubelet's folders. A disk mounted on such a folder itself is in neither list. */
export function kubeletMounts(mounts: Mount[], folders: string[]): { disposable: Mount[]; volumes: Mount[] } {
  const below = mounts.filter(({ target }) => folders.some((folder) => target.startsWith(`${folder}/`)));
  const isDisposable = ({ target, type, root }: Mount): boolean =>
    (type === 'tmpfs' || podFiles.test(root)) &&
    folders.some((folder) => isAtOrBelow(target, folder) && podTmpfs.test(target.slice(folder.length)));
  return { disposable: below.filter(isDisposable), volumes: below.filter((mount) => !isDisposable(mount)) };
}
