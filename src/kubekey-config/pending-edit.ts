// The config is edited in place, since no copy of it could have the same ACL, labels and hard links. For as long as that
// takes, a symbolic link beside it names its backup, and the new text lies beside the backup. Nothing that holds a
// secret is ever put in the config's own folder.
import { lstatSync, realpathSync } from 'node:fs';
import { open, readFile, readlink, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { invalidInput, messageOf, NodejoinError, unless } from '../model/errors.js';
import { attempt } from '../util/attempt.js';
import { overwrite } from '../util/overwrite.js';
import { Source } from '../yaml/source.js';

function markOf(path: string): string {
  const real = realpathSync(path);
  return join(dirname(real), `.${basename(real)}.nodejoin-edit`);
}

const newTextOf = (backupPath: string): string => `${backupPath}.pending`;

function rewrite(path: string, bytes: Buffer): Promise<void> {
  return overwrite(path, bytes, { blankLine: new Source(path, bytes).encode('\n') });
}

async function syncFolderOf(path: string): Promise<void> {
  const folder = await open(dirname(path), 'r');
  // Not every file system can.
  await folder.sync().catch(() => undefined);
  await folder.close();
}

async function forgetEdit(path: string, backupPath: string): Promise<void> {
  await rm(newTextOf(backupPath), { force: true });
  await rm(markOf(path), { force: true });
}

/** Whether an edit can have left this, as opposed to a person who has changed the file since. */
function isHalfway(now: Buffer, before: Buffer, after: Buffer): boolean {
  const [shorter, longer] = [Math.min(before.length, after.length), Math.max(before.length, after.length)];
  if (now.length < shorter || now.length > longer || now.equals(before)) return false;
  // After a power cut, what was not written yet reads as zeros.
  const isFiller = (byte: number, at: number): boolean => at >= shorter && (byte === 0x0a || byte === 0);
  return now.every((byte, at) => byte === before[at] || byte === after[at] || isFiller(byte, at));
}

async function refuseChanged(path: string, before: Buffer): Promise<void> {
  if ((await readFile(path)).equals(before)) return;
  throw new NodejoinError(`${path} has changed since it was read, and is left as it is now.`, {
    code: 'config-changed',
    file: path,
  });
}

/** Needs the config's lock, and a whole backup of `before`. */
export async function editInPlace(path: string, before: Buffer, after: Buffer, backupPath: string): Promise<void> {
  await symlink(resolve(backupPath), markOf(path));
  try {
    await overwrite(newTextOf(backupPath), after);
    await Promise.all([backupPath, markOf(path)].map(syncFolderOf));
    // As late as possible, to leave an editor the shortest time in which to save unseen.
    await refuseChanged(path, before);
  } catch (error) {
    await forgetEdit(path, backupPath);
    throw error;
  }
  try {
    await rewrite(path, after);
  } catch (error) {
    // If this fails as well, the mark stays for the next run.
    if (isHalfway(await readFile(path), before, after)) await rewrite(path, before);
    await forgetEdit(path, backupPath);
    throw error;
  }
  await forgetEdit(path, backupPath);
}

export function hasPendingEdit(path: string): boolean {
  return attempt(() => lstatSync(markOf(path)).isSymbolicLink()) ?? false;
}

/** Completes the edit of a run that was killed. Needs the config's lock. */
export async function finishPendingEdit(path: string): Promise<void> {
  if (!hasPendingEdit(path)) return;
  const backupPath = await readlink(markOf(path));
  try {
    const [before, after] = await Promise.all(
      [backupPath, newTextOf(backupPath)].map((file) => readFile(file).catch(unless('ENOENT'))),
    );
    if (before && after && isHalfway(await readFile(path), before, after)) await rewrite(path, after);
    await forgetEdit(path, backupPath);
  } catch (error) {
    throw invalidInput(`A run was cut off while it edited ${path}, and this one cannot finish: ${messageOf(error)}`, {
      code: 'config-unwritable',
      remedy: `Run nodejoin once as that run's user, or as root. Or check that the file is whole, and delete ${markOf(path)}.`,
      file: path,
    });
  }
}
