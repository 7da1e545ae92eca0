// Finds and destroys files that hold credentials. What they hold stays in memory, and out of every message.
import { PassThrough } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { ownNetworkStack } from '../host/bastion.js';
import processes from '../host/processes.sh';
import { turnWaitMs, wholeChange } from '../host/whole-change.js';
import { mustRun, type Shell } from '../model/shell.js';
import { backupFolder } from '../transfer/backup.js';
import { linesOf } from '../util/text.js';
import { components } from './components.js';
import erase from './erase.sh';
import findCredentials from './find-credentials.sh';
import { type CredentialScope, withoutCredentials } from './kubeconfig.js';
import observe from './observe.sh';
import rewrite from './rewrite.sh';

export interface CredentialFile {
  /** A kubelet's `key` comes with the client certificates beside it. What is `unsigned` does not say whose it is. */
  sort: 'kubeconfig' | 'authority' | 'key' | 'join-config' | 'unsigned';
  /** Empty for the host itself, or the root of one backup. */
  site: string;
  path: string;
  text: string;
}

export async function findCredentialFiles(
  shell: Shell,
  places: ('homes' | 'node' | 'backups')[],
  sshUser: string,
): Promise<CredentialFile[]> {
  // An earlier run's cleaning may still be moving them.
  const script = wholeChange(`${processes}\n${observe}\n${findCredentials}`);
  const keys = components.flatMap((component) => component.keys ?? []).join('\n');
  const options = {
    args: [places.join(' '), sshUser],
    env: { NODEJOIN_BACKUPS: backupFolder, NODEJOIN_BASTION: ownNetworkStack(), NODEJOIN_KEYS: keys },
    timeoutMs: turnWaitMs + 60_000,
  };
  // Into a stream of its own, since a failure would quote the output.
  const stdout = new PassThrough();
  const output = textOf(stdout);
  await mustRun(shell, 'look for credentials', script, { ...options, stdout }).finally(() => stdout.end());
  const found = linesOf(await output).map((line): CredentialFile => {
    const [sort, site = '', path = '', text = ''] = line.split('\t');
    return { sort: sort as CredentialFile['sort'], site, path, text: Buffer.from(text, 'base64').toString() };
  });
  return [...new Map(found.map((file) => [file.path, file])).values()];
}

export async function erasePaths(shell: Shell, paths: string[]): Promise<void> {
  if (paths.length > 0) await mustRun(shell, 'remove credentials', `${observe}\n${erase}`, { args: paths });
}

export async function rewriteFile(shell: Shell, path: string, text: string): Promise<void> {
  await mustRun(shell, `rewrite ${path}`, rewrite, { args: [path], env: { CONTENT: text } });
}

/** A file that also holds something else is rewritten without them. Gives the paths that had any. */
export async function eraseFromKubeconfigs(
  shell: Shell,
  files: CredentialFile[],
  caCertificate: string,
  scope: CredentialScope,
): Promise<string[]> {
  const changes = files
    .filter(({ sort }) => sort === 'kubeconfig')
    .map((file) => ({ ...file, rest: withoutCredentials(file.text, caCertificate, scope) }))
    .filter(({ text, rest }) => rest !== text);
  await erasePaths(
    shell,
    changes.flatMap(({ path, rest }) => (rest === null ? [path] : [])),
  );
  for (const { path, rest } of changes) {
    if (rest !== null) await rewriteFile(shell, path, rest);
  }
  return changes.map(({ path }) => path);
}
