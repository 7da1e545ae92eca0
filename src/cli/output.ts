import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { messageOf } from '../model/errors.js';

export type OutputStream = NodeJS.WritableStream & { fd: number; isTTY?: boolean };

async function writeAll(stream: OutputStream, text: string | Buffer): Promise<void> {
  const { fd, isTTY } = stream;
  // Node's own stream for a file drops what a disk that fills up does not take.
  if (!(stream instanceof Socket)) return writeFileSync(fd, text);
  const error = await new Promise<Error | null | undefined>((resolve) =>
    stream.on('error', () => undefined).write(text, resolve),
  );
  // A run is meant to outlive its terminal.
  if (error && !isTTY) throw error;
}

/** Writes a command's result after all that went to stderr. If not all of it arrives, says so and gives false. */
export async function deliver(stream: OutputStream, text: string | Buffer): Promise<boolean> {
  const warn = (lines: string): Promise<void> => writeAll(process.stderr, lines).catch(() => undefined);
  await warn('');
  try {
    await writeAll(stream, text);
    return true;
  } catch (error) {
    const remedy = 'Make room for the output or send it elsewhere, and run the same command again.';
    await warn(`error: Could not write the result: ${messageOf(error)}\n  next: ${remedy}\n`);
    return false;
  }
}
