import type { HostSpec } from '../model/hosts.js';
import type { Leftover } from '../model/leftovers.js';
import type { Session } from '../model/session.js';
import { listOf } from '../util/text.js';
import { clean } from './clean.js';
import { credentialsOnNode, removeAdminKubeconfigs, removeCredentialsFromBackups } from './credentials.js';

/** Cleans a host, and keeps this cluster's credentials out of the backup. Gives a note for the report. */
export async function cleanUp(session: Session, spec: HostSpec, leftovers: Leftover[]): Promise<string> {
  const shell = await session.shell(spec.name);
  const { caCertificate } = session.cluster;
  const backup = await clean(shell, leftovers, session.run.id, await credentialsOnNode(shell, caCertificate));
  if (leftovers.some(({ kind }) => kind === 'admin-kubeconfig')) {
    await removeAdminKubeconfigs(shell, caCertificate, spec.login.user);
  }
  // Whatever a pod renewed while the cleaning began. Earlier backups are part of the kubelet's state.
  const hasKubeletState = leftovers.some(({ component }) => component === 'kubelet');
  await removeCredentialsFromBackups(shell, caCertificate, hasKubeletState ? undefined : backup);
  const kept = leftovers.flatMap((leftover) => (leftover.kind === 'containers' ? leftover.keptVolumes : []));
  return `backup in ${backup}${kept.length > 0 ? `; left in Docker's volumes: ${listOf(kept, Infinity)}` : ''}`;
}
