// Every local user can read a unit and sees a command line, so an installed timer's variables have a private file.
import { rm } from 'node:fs/promises';
import { decodeText } from '../util/decode.js';
import { overwrite } from '../util/overwrite.js';
import { readInputFile } from '../yaml/read-file.js';

/** One `NAME=value` to a line. With none, there is no file. */
export function keepAssignments(file: string, assignments: string[]): Promise<void> {
  return assignments.length > 0 ? overwrite(file, `${assignments.join('\n')}\n`) : rm(file, { force: true });
}

export function readAssignments(file: string): string[] {
  return decodeText(readInputFile(file, "the timer's variables")).split('\n').filter(Boolean);
}
