import { constants } from 'node:fs';
import { access, mkdir, open, realpath, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { errnoOf, invalidInput, messageOf, NodejoinError } from '../model/errors.js';
import type { KubeKeyConfig } from '../model/kubekey.js';
import { overwrite } from '../util/overwrite.js';
import { rememberNames, rememberSecret } from '../util/secrets.js';
import { readInputFile } from '../yaml/read-file.js';
import { Source } from '../yaml/source.js';
import { documentsOf, layoutOf } from './layout.js';
import { parseKubeKeyConfig } from './parse.js';
import { editInPlace, finishPendingEdit } from './pending-edit.js';
import { namesIn, secretsIn } from './secrets.js';

export function readKubeKeyConfig(path: string, kkConfigPath?: string): Promise<KubeKeyConfig> {
  return Promise.resolve().then(() => {
    const read = (file: string, what: string): { path: string; bytes: Buffer } => ({
      path: resolve(file),
      bytes: readInputFile(resolve(file), what),
    });
    const kkConfig = kkConfigPath === undefined ? undefined : read(kkConfigPath, "kk's Config file");
    const config = parseKubeKeyConfig({ ...read(path, 'the KubeKey config'), kkConfig });
    const more = kkConfig ? documentsOf(new Source(kkConfig.path, kkConfig.bytes)) : [];
    const logins = config.hosts.flatMap(({ password, privateKey }) => [password, privateKey]);
    [...logins, ...secretsIn([...layoutOf(config).documents, ...more])].forEach(rememberSecret);
    rememberNames(...namesIn(config));
    return config;
  });
}

/** Leaves a complete, private file on the disk, or none. */
export async function writeBackup(path: string, bytes: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await overwrite(path, bytes).catch(async (error: unknown) => {
    await rm(path, { force: true });
    throw error;
  });
}

function writeError(path: string, error: unknown): NodejoinError {
  if (error instanceof NodejoinError) return error;
  const full = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(errnoOf(error) ?? '');
  return new NodejoinError(`Cannot write ${path}, which is left as it was: ${messageOf(error)}`, {
    code: full ? 'disk-full' : 'config-unwritable',
    remedy: `${full ? 'Free some space' : 'As its owner or root, make it and its folder writable'} and run the same command again.`,
    file: path,
    cause: error,
  });
}

/** Lets a command find out before a join that it could not record it. */
export async function assertConfigWritable({ path }: KubeKeyConfig): Promise<void> {
  try {
    const target = await realpath(path);
    await access(dirname(target), constants.W_OK);
    // Only opening it asks all who have a say: an append-only flag, SELinux, a file server.
    await (await open(target, 'r+')).close();
  } catch (error) {
    const { message, code, remedy } = writeError(path, error);
    throw invalidInput(message, { code, remedy, file: path });
  }
}

/** Changes the file's text and nothing else about it. Needs the config's lock. */
export async function writeKubeKeyConfig(
  before: KubeKeyConfig,
  after: KubeKeyConfig,
  backupPath: string,
): Promise<void> {
  if (after.bytes.equals(before.bytes)) return;
  const { path } = before;
  await assertConfigWritable(before);
  try {
    await finishPendingEdit(path);
    await writeBackup(backupPath, before.bytes);
    await editInPlace(path, before.bytes, after.bytes, backupPath);
  } catch (error) {
    throw writeError(path, error);
  }
}
