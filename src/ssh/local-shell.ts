import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import type { RunOptions, RunResult, Shell } from '../model/shell.js';
import { attempt } from '../util/attempt.js';
import { feed, programOf, watchCommand } from './script.js';

const name = 'the bastion';

function runLocally(script: string, options: RunOptions = {}): Promise<RunResult> {
  return new Promise((resolve, reject) => {
    options.signal?.throwIfAborted();
    const program = programOf(script, options, ['exec 3<&-', 'export LC_ALL=C']);
    // In a process group of its own, which a Ctrl-C does not reach and which can be ended as a whole.
    const child = spawn('/bin/sh', ['-c', 'eval "$(cat <&3)"'], {
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };

    const giveUp = (reason: Error): void => {
      stopWatching();
      for (const stream of child.stdio) stream?.destroy();
      // It may have ended by itself.
      attempt(() => child.pid && process.kill(-child.pid));
      child.unref();
      reject(reason);
    };
    const stopWatching = watchCommand(name, options, giveUp);

    // A script need not read its input.
    (child.stdio[3] as Writable).on('error', () => {}).end(program);
    child.stdin.on('error', () => {});
    feed(options.stdin, child.stdin);
    if (options.stdout) child.stdout.pipe(options.stdout, { end: false });
    else child.stdout.on('data', (chunk: Buffer) => output.stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => output.stderr.push(chunk));
    child.on('error', giveUp);
    child.on('close', (code, signal) => {
      stopWatching();
      resolve({
        code: code ?? 128 + (signal ? constants.signals[signal] : 0),
        stdout: Buffer.concat(output.stdout).toString(),
        stderr: Buffer.concat(output.stderr).toString(),
      });
    });
  });
}

/** The bastion itself, as the user who runs nodejoin, with their PATH and folder. */
export function localShell(): Shell {
  return { name, run: runLocally };
}
