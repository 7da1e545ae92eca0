import type { Shell } from '../model/shell.js';
import { groupBy } from '../util/collections.js';
import { certificatesOf, fingerprintsOf, isIssuedBy } from './authorities.js';
import { type CredentialFile, eraseFromKubeconfigs, erasePaths, findCredentialFiles } from './credential-files.js';
import { authoritiesIn } from './kubeconfig.js';

/** Whether a file is this cluster's, or undefined if it does not say. */
function isOwn({ sort, text }: CredentialFile, caCertificate: string): boolean | undefined {
  const own = fingerprintsOf(caCertificate);
  const signs =
    sort === 'key'
      ? certificatesOf(text).map((certificate) => isIssuedBy(certificate, caCertificate))
      : fingerprintsOf(sort === 'kubeconfig' ? authoritiesIn(text) : text).map((ca) => own.includes(ca));
  return signs.length > 0 ? signs.includes(true) : undefined;
}

/** Keys and tokens that do not say whose they are go too, unless the node's files beside them are another cluster's. */
function ownKeysAndTokens(site: CredentialFile[], caCertificate: string): string[] {
  const signs = site.filter(({ path }) => !path.endsWith('/.kube/config')).map((file) => isOwn(file, caCertificate));
  const foreign = signs.includes(false) && !signs.includes(true);
  const own = site.filter((file) => isOwn(file, caCertificate) ?? !foreign);
  return ['unsigned', 'key'].flatMap((sort) => own.filter((file) => file.sort === sort).map(({ path }) => path));
}

/**
 * Destroys the cluster's credentials on a host whose kubelet has been stopped, and in all of its backups. Gives the paths
 * that held any. It moves and unmounts nothing, so a mounted volume does not stop it. A control-plane host keeps its own.
 */
export async function removeCredentials(shell: Shell, caCertificate: string, sshUser: string): Promise<string[]> {
  const files = await findCredentialFiles(shell, 'everywhere', sshUser);
  const paths = [...groupBy(files, ({ site }) => site).values()].flatMap((site) =>
    ownKeysAndTokens(site, caCertificate),
  );
  // The kubeconfigs go last: they tell a second attempt whose the rest is.
  await erasePaths(shell, paths);
  return [...paths, ...(await eraseFromKubeconfigs(shell, files, caCertificate, 'any'))];
}
