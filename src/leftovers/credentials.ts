import type { Shell } from '../model/shell.js';
import { certificatesOf, fingerprintsOf, isIssuedBy } from '../util/certificates.js';
import { groupBy } from '../util/collections.js';
import { joinToken } from '../util/secrets.js';
import {
  eraseFromKubeconfigs,
  erasePaths,
  findCredentialFiles,
  rewriteFile,
  type CredentialFile,
} from './credential-files.js';
import { authoritiesIn, withoutCredentials } from './kubeconfig.js';

/** Whether a file is this cluster's, or undefined if it does not say. */
function isOwn({ sort, text }: CredentialFile, caCertificate: string): boolean | undefined {
  const own = fingerprintsOf(caCertificate);
  const signs =
    sort === 'key'
      ? certificatesOf(text).map((certificate) => isIssuedBy(certificate, caCertificate))
      : fingerprintsOf(sort === 'kubeconfig' ? authoritiesIn(text) : text).map((ca) => own.includes(ca));
  return signs.length > 0 ? signs.includes(true) : undefined;
}

/** What does not say whose it is goes by the node's files beside it. */
async function eraseAtSite(shell: Shell, site: string, files: CredentialFile[], ca: string): Promise<string[]> {
  const signs = files.filter(({ path }) => !path.endsWith('/.kube/config')).map((file) => isOwn(file, ca));
  const isForeign = signs.includes(false) && !signs.includes(true);
  // The host itself is this cluster's unless it shows otherwise. A backup could be anyone's.
  const isOwnSite = site === '' ? !isForeign : signs.includes(true);

  // These lose only the token, which a cluster makes anew for each join.
  const configs = files.filter(({ sort, text }) => !isForeign && sort === 'join-config' && text.match(joinToken));
  for (const { path, text } of configs) await rewriteFile(shell, path, `${text.replace(joinToken, 'removed')}\n`);

  const own = files.filter((file) => isOwn(file, ca) ?? isOwnSite);
  const paths = ['unsigned', 'key'].flatMap((sort) => own.filter((file) => file.sort === sort).map(({ path }) => path));
  await erasePaths(shell, paths);
  return [...configs.map(({ path }) => path), ...paths];
}

async function eraseOwn(shell: Shell, files: CredentialFile[], caCertificate: string): Promise<string[]> {
  const paths: string[] = [];
  for (const [site, itsFiles] of groupBy(files, (file) => file.site)) {
    paths.push(...(await eraseAtSite(shell, site, itsFiles, caCertificate)));
  }
  // The kubeconfigs go last: they tell a second attempt whose the rest is.
  return [...paths, ...(await eraseFromKubeconfigs(shell, files, caCertificate, 'any'))];
}

/**
 * Destroys the cluster's credentials on a host whose kubelet has been stopped, and in all of its backups. Gives the paths
 * that held any. It moves and unmounts nothing, so a mounted volume does not stop it. A control-plane host keeps its own.
 */
export async function removeCredentials(shell: Shell, caCertificate: string, sshUser: string): Promise<string[]> {
  return eraseOwn(shell, await findCredentialFiles(shell, ['homes', 'node', 'backups'], sshUser), caCertificate);
}

/** The paths among a node's files that hold this cluster's credentials and nothing else of worth. */
export async function credentialsOnNode(shell: Shell, caCertificate: string): Promise<string[]> {
  const files = await findCredentialFiles(shell, ['node'], 'root');
  const isOwnNode = files.some((file) => isOwn(file, caCertificate));
  return files
    .filter((file) =>
      file.sort === 'kubeconfig'
        ? withoutCredentials(file.text, caCertificate, 'any') === null
        : file.sort !== 'authority' && (isOwn(file, caCertificate) ?? isOwnNode),
    )
    .map(({ path }) => path);
}

export async function removeCredentialsFromBackups(shell: Shell, ca: string, within = ''): Promise<string[]> {
  const files = await findCredentialFiles(shell, ['backups'], 'root');
  return eraseOwn(
    shell,
    files.filter(({ site }) => site.startsWith(`${within}/`)),
    ca,
  );
}

/**
 * Takes the cluster's admin credential, which some releases of kk copy to workers, from the homes of root and the SSH
 * user, with no backup. Gives the paths that held it. A control-plane host keeps its own.
 */
export async function removeAdminKubeconfigs(shell: Shell, caCertificate: string, sshUser: string): Promise<string[]> {
  return eraseFromKubeconfigs(shell, await findCredentialFiles(shell, ['homes'], sshUser), caCertificate, 'admin');
}
