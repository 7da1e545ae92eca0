import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { messageOf } from '../model/errors.js';

export type OutputStream = NodeJS.WritableStream & { fd: number };

/**
 * Writes all of a result, or rejects. A pipe that was closed or a terminal that has hung up is no failure: the reader
 * chose to go.
 */
export async function writeResult(stream: OutputStream, text: string | Buffer): Promise<void> {
  const { fd } = stream;
  if (stream instanceof Socket) await new Promise((resolve) => stream.write(text, resolve));
  // Node's own stream for a file drops what a disk that fills up does not take.
  else writeFileSync(fd, text);
}

export function outputFailure(error: unknown): string {
  return `error: Could not write the result: ${messageOf(error)}\n  next: Make room for the output or send it elsewhere, and run the same command again.\n`;
}
