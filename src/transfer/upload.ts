import { basename } from 'node:path';
import { invalidInput, messageOf } from '../model/errors.js';
import type { Shell } from '../model/shell.js';
import { mapBounded } from '../util/concurrency.js';
import { localFile } from './files.js';
import { sendFiles } from './send.js';

/** Puts files of the bastion into a folder on a host, under their own names, and gives their paths there. */
export async function uploadFiles(shell: Shell, localPaths: string[], remoteFolder: string): Promise<string[]> {
  const files = await mapBounded(localPaths, (path) =>
    localFile(`${remoteFolder}/${basename(path)}`, path).catch((error: unknown) => {
      throw invalidInput(`Could not read ${path}: ${messageOf(error)}`, { code: 'file-unreadable', file: path });
    }),
  );
  await sendFiles(shell, files);
  return files.map(({ path }) => path);
}
