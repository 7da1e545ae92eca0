import type { Writable } from 'node:stream';
import { NodejoinError } from '../model/errors.js';
import type { RunOptions } from '../model/shell.js';
import { shellWord } from '../util/text.js';

const defaultTimeoutMs = 60_000;

/** Shell text that runs the script with its arguments and variables. Cut off anywhere, it runs none of the script. */
export function programOf(script: string, { args = [], env = {} }: RunOptions, setUp: string[]): string {
  const exports = Object.entries(env).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`"${name}" cannot be the name of a shell variable.`);
    return `export ${name}=${shellWord(value)}`;
  });
  const lines = [...setUp, ...exports, ['set --', ...args.map(shellWord)].join(' '), `eval ${shellWord(script)}`];
  const program = `{\n${lines.join('\n')}\n}`;
  if (program.includes('\0')) throw new Error('A script, its arguments and its variables cannot hold a NUL byte.');
  return program;
}

export function feed(stdin: RunOptions['stdin'], destination: Writable): void {
  if (stdin === undefined || typeof stdin === 'string' || Buffer.isBuffer(stdin)) destination.end(stdin);
  else stdin.pipe(destination);
}

/**
 * Calls `giveUp` when time runs out, the signal fires, or one of the caller's own streams fails. Returns the function
 * that calls that off.
 */
export function watchCommand(name: string, options: RunOptions, giveUp: (reason: Error) => void): () => void {
  const { stdin, stdout, signal, timeoutMs = defaultTimeoutMs } = options;
  const onTimeout = (): void =>
    giveUp(
      new NodejoinError(`A command on ${name} did not finish within ${timeoutMs / 1000} s.`, {
        code: 'command-timeout',
        remedy: `See whether ${name} is overloaded or has a hung mount or daemon, then run the same command again.`,
      }),
    );
  const onAbort = (): void => giveUp(signal?.reason as Error);
  const timer = setTimeout(onTimeout, Math.min(timeoutMs, 2 ** 31 - 1));
  signal?.addEventListener('abort', onAbort);
  const source = typeof stdin === 'object' && !Buffer.isBuffer(stdin) ? stdin : undefined;
  const onSourceClosed = (): void => {
    if (!source?.readableEnded) giveUp(source?.errored ?? new Error('The input of a command was cut off.'));
  };
  const onSinkClosed = (): void => giveUp(stdout?.errored ?? new Error('The reader of a command went away.'));
  source?.on('error', giveUp).on('close', onSourceClosed);
  stdout?.on('error', giveUp).on('close', onSinkClosed);
  if (source?.destroyed) queueMicrotask(onSourceClosed);
  if (stdout?.destroyed) queueMicrotask(onSinkClosed);
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
    source?.off('error', giveUp).off('close', onSourceClosed);
    stdout?.off('error', giveUp).off('close', onSinkClosed);
  };
}
