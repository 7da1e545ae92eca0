import type { Readable, Writable } from 'node:stream';
import type { RunResult } from '../model/shell.js';
import { attempt } from './attempt.js';
import { shellWord } from './text.js';

export interface LocalOptions {
  cwd?: string;
  /** Added to nodejoin's own environment. */
  env?: Record<string, string>;
  timeoutMs: number;
  /** Ends the process and all that it started. */
  signal?: AbortSignal;
  /** Each line of stdout and stderr as it arrives, without its newline. */
  onLine?: (line: string) => void;
}

export interface LocalResult extends RunResult {
  /** Set when nodejoin ended the process. */
  stopped?: 'timeout' | 'aborted';
}

const graceMs = 3000;

// Nothing is ever written to stdin, so the read returns only when nodejoin's end closes: when the command has ended,
// or when nodejoin has died, be it by SIGKILL. Either way the whole process group goes.
const watchdog = `exec 3<&0 </dev/null; (trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec 3<&-; `;

/**
 * Runs a program on the bastion, with no stdin and in a session of its own, so the terminal's Ctrl-C does not reach it.
 * Its process group outlives neither it nor nodejoin. Resolves however it ends; 126 or 127 means that it did not start.
 */
export async function runLocal(command: string, args: string[], options: LocalOptions): Promise<LocalResult> {
  const { $ } = await import('zx/core');
  if (options.signal?.aborted) return { code: 1, stdout: '', stderr: '', stopped: 'aborted' };

  const cwd = options.cwd ?? process.cwd();
  const timeLimit = AbortSignal.timeout(Math.ceil(options.timeoutMs));
  const signal = AbortSignal.any([timeLimit, ...(options.signal ? [options.signal] : [])]);
  const running = $({
    // zx's own quoting needs bash, which takes Node's pipes for a remote login and runs ~/.bashrc.
    shell: '/bin/sh',
    quote: shellWord,
    prefix: watchdog,
    cwd,
    env: { ...process.env, ...options.env },
    detached: true,
    nothrow: true,
    quiet: true,
  })`exec ${command} ${args}`;
  const { child, pid, stdin, stdout, stderr } = running;
  if (pid && options.onLine) for (const stream of [stdout, stderr]) eachLine(stream, options.onLine);
  const closeSoon = (...streams: (Readable | Writable)[]): void =>
    void setTimeout(() => streams.forEach((stream) => stream.destroy()), graceMs).unref();
  // zx's `signal` would send SIGTERM twice, and its `kill` and `timeout` need ps. The watchdog ends what ignores it.
  const onAbort = (): void => {
    attempt(() => pid && process.kill(-pid));
    closeSoon(stdin);
  };
  signal.addEventListener('abort', onAbort);
  // A daemon that left the group could keep the pipes open for ever.
  child?.once('exit', () => closeSoon(stdout, stderr));

  const output = await running;
  signal.removeEventListener('abort', onAbort);
  if (!pid) return { code: 127, stdout: '', stderr: `Could not start ${command} in ${cwd}.` };
  const result = { code: output.exitCode ?? 1, stdout: output.stdout, stderr: output.stderr };
  return signal.aborted ? { ...result, stopped: signal.reason === timeLimit.reason ? 'timeout' : 'aborted' } : result;
}

/** Unlike readline, this leaves a lone carriage return inside its line, where it marks a redraw. */
function eachLine(stream: Readable, onLine: (line: string) => void): void {
  const decoder = new TextDecoder();
  let rest = '';
  stream.on('data', (chunk: Buffer) => {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    lines.forEach((line) => onLine(line));
  });
  stream.once('end', () => rest && onLine(rest));
}
