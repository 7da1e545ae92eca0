// Where a probe pod's container runs. A kubelet looks only once a second, so the host itself knows sooner.
import { isIP } from 'node:net';
import type { Pod } from 'kubernetes-types/core/v1.js';
import type { Shell } from '../../model/shell.js';
import { valuesOf } from '../../util/text.js';
import script from './sight.sh';

export interface Container {
  id: string;
  addresses: string[];
}

/** Undefined unless the pod's status says that it runs. */
export function reportedContainer(pod: Pod | undefined): Container | undefined {
  const { podIP, podIPs, containerStatuses: [status] = [] } = pod?.status ?? {};
  if (!podIP || !status?.state?.running) return undefined;
  return {
    id: status.containerID?.replace(/^.*\/\//, '') ?? 'unknown',
    addresses: podIPs?.flatMap(({ ip }) => ip ?? []) ?? [podIP],
  };
}

/** Undefined if the host does not show it within a few seconds. That says nothing against the pod. */
export async function sightContainer(shell: Shell, pod: Pod, signal: AbortSignal): Promise<Container | undefined> {
  const { name = '', uid = '' } = pod.metadata ?? {};
  // systemd's name for the pod's cgroup has underscores for the dashes.
  const { stdout } = await shell.run(script, { args: [name, `pod${uid.replaceAll('-', '.')}`], signal });
  const [[id], addresses] = [valuesOf(stdout, 'container'), valuesOf(stdout, 'address')];
  return id && addresses.every((address) => isIP(address)) ? { id, addresses } : undefined;
}
