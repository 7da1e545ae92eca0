import type { Shell } from '../model/shell.js';
import { eraseFromKubeconfigs, findCredentialFiles } from './credential-files.js';

/**
 * Takes the cluster's admin credential, which some releases of kk copy to workers, from the homes of root and the SSH
 * user, with no backup. Gives the paths that held it. A control-plane host keeps its own.
 */
export async function removeAdminKubeconfigs(shell: Shell, caCertificate: string, sshUser: string): Promise<string[]> {
  return eraseFromKubeconfigs(shell, await findCredentialFiles(shell, ['homes'], sshUser), caCertificate, 'admin');
}
