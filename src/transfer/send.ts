import { createReadStream } from 'node:fs';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { NodejoinError } from '../model/errors.js';
import { mustRun, type Shell } from '../model/shell.js';
import { valuesOf } from '../util/text.js';
import { backupEnv } from './backup.js';
import backupScript from './backup.sh';
import compareScript from './compare.sh';
import type { Outgoing, Source } from './files.js';
import receiveScript from './receive.sh';
import { inTurnAt, runFed } from './relay.js';
import restoreScript from './restore.sh';
import shared from './shared.sh';

/** A file that the host lacks, or has in another form. */
export interface Change {
  file: Outgoing;
  state: 'absent' | 'differs';
  ownedBy: string | undefined;
}

/** Where replaced files are kept on the host. */
export interface Backup {
  runId: string;
  folder?: string;
}

export interface SendOptions {
  backup?: Backup;
  signal?: AbortSignal;
}

const slowestBytesPerMs = 100;

/** Changes nothing. */
export async function compareFiles(shell: Shell, files: Outgoing[]): Promise<Change[]> {
  if (files.length === 0) return [];
  const args = files.flatMap(({ path, size, sha256 }) => [path, String(size), sha256]);
  const output = await mustRun(shell, 'compare files', shared + compareScript, { args, timeoutMs: 300_000 });
  return files.flatMap((file, index) => {
    const [state, ownedBy] = valuesOf(output, String(index))[0]?.split(' ') ?? [];
    if (!state) throw new NodejoinError(`Could not compare ${file.path} on ${shell.name}.`, { code: 'command-failed' });
    if (state === 'same' || (state === 'differs' && file.ifPresent === 'keep')) return [];
    return { file, state: state === 'absent' ? 'absent' : 'differs', ownedBy };
  });
}

function nodeOf(source: Source | undefined): Shell | undefined {
  return source && 'node' in source ? source.node : undefined;
}

async function writeAll(sources: Source[], sink: Writable, signal: AbortSignal, timeoutMs: number): Promise<void> {
  sink.setMaxListeners(0);
  let nodePaths: string[] = [];
  for (const [index, source] of sources.entries()) {
    if ('node' in source) {
      nodePaths.push(source.nodePath);
      if (nodeOf(sources[index + 1]) === source.node) continue;
      await mustRun(source.node, 'read the files to copy', 'cat "$@"', {
        args: nodePaths,
        stdout: sink,
        signal,
        timeoutMs,
      });
      nodePaths = [];
    } else {
      const content = 'bytes' in source ? Readable.from([source.bytes]) : createReadStream(source.localPath);
      await pipeline(content, sink, { end: false, signal });
    }
  }
}

/** Sends the files in order, in one stream. Those that arrive before a failure stay, whole. */
export async function applyChanges(
  shell: Shell,
  changes: Change[],
  { backup, signal }: SendOptions = {},
): Promise<void> {
  const packaged = changes.find(({ file, ownedBy }) => ownedBy && file.ifPresent !== 'edit');
  if (packaged) {
    throw new NodejoinError(`${packaged.file.path} on ${shell.name} belongs to the package ${packaged.ownedBy}.`, {
      code: 'packaged-file',
      remedy: `nodejoin overwrites no package's files. Remove ${packaged.ownedBy}, or bring it to the cluster's version.`,
    });
  }
  if (changes.length === 0) return;
  const files = changes.map(({ file }) => file);
  const sources = files.map(({ source }) => source);
  const args = files.flatMap(({ path, mode, size, sha256 }) => [path, mode, String(size), sha256]);
  const timeoutMs = 60_000 + Math.round(files.reduce((sum, { size }) => sum + size, 0) / slowestBytesPerMs);
  await inTurnAt(sources.map(nodeOf).find(Boolean), () =>
    runFed(
      shell,
      'write files',
      backupScript + shared + receiveScript,
      { args, env: backupEnv(backup?.runId ?? '', backup?.folder), timeoutMs, signal },
      (sink, stop) => writeAll(sources, sink, stop, timeoutMs),
    ),
  );
}

/** Sends those of the files that differ. */
export async function sendFiles(shell: Shell, files: Outgoing[], options?: SendOptions): Promise<Change[]> {
  const changes = await compareFiles(shell, files);
  await applyChanges(shell, changes, options);
  return changes;
}

/** Takes back changes that were made, wholly or in part, with this backup. */
export async function revertChanges(shell: Shell, changes: Change[], backup: Backup): Promise<void> {
  const args = changes.flatMap(({ file, state }) => [file.path, state]);
  await mustRun(shell, 'put the old files back', backupScript + restoreScript, {
    args,
    env: backupEnv(backup.runId, backup.folder),
  });
}
