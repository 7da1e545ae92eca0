import { closeSync, openSync, readSync } from 'node:fs';
import { errnoOf, invalidInput, messageOf, type NodejoinError } from '../model/errors.js';

export const maxFileBytes = 5 * 1024 * 1024;

export function tooLarge(path: string): NodejoinError {
  return invalidInput(`${path} is larger than 5 MB.`, { code: 'file-too-large', file: path });
}

const causes: Record<string, [cause: string, remedy: string]> = {
  ENOENT: ['there is no such file', 'Check the path.'],
  ENOTDIR: ['there is no such file', 'Check the path.'],
  EISDIR: ['it is a folder', 'Name the file itself.'],
  EACCES: ['permission is denied', 'Run nodejoin as a user who may read it.'],
};

/** Reads an input file, or a pipe, of bounded size. `what` names it in errors, as in "the inventory". */
export function readInputFile(path: string, what: string): Buffer {
  const buffer = Buffer.allocUnsafe(maxFileBytes + 1);
  let size = 0;
  try {
    const descriptor = openSync(path, 'r');
    try {
      for (let read = -1; read !== 0 && size < buffer.length; size += read) {
        read = readSync(descriptor, buffer, size, buffer.length - size, null);
      }
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    const [cause, remedy] = causes[errnoOf(error) ?? ''] ?? [messageOf(error), 'Check the path.'];
    throw invalidInput(`Cannot read ${what} ${path}: ${cause}.`, { code: 'file-unreadable', remedy, file: path });
  }
  if (size > maxFileBytes) throw tooLarge(path);
  return Buffer.from(buffer.subarray(0, size));
}
