import type { Readable, Writable } from 'node:stream';
import { NodejoinError } from './errors.js';

export interface RunOptions {
  /** `$1`, `$2`, ... They may show in the host's process list, so secrets go by `env` or `stdin`. */
  args?: string[];
  /** Exported to the script. Values never appear in a process's arguments. */
  env?: Record<string, string>;
  /** A lost connection looks like its end, so a script must make sure that it has all of it before it acts. */
  stdin?: string | Buffer | Readable;
  /** Receives stdout, with back-pressure and without being ended; `RunResult.stdout` is then empty. */
  stdout?: Writable;
  /** Default 60 s. Running out rejects with the code `command-timeout`. */
  timeoutMs?: number;
  /** Stops waiting, closes the channel and rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** The one seam to a machine: a POSIX `sh` script, run as root in the C locale with the sbin and local folders on PATH. */
export interface Shell {
  readonly name: string;
  /** Resolves whatever the exit code; rejects when the connection is lost or time runs out. */
  run(script: string, options?: RunOptions): Promise<RunResult>;
}

/** Runs a script that has to succeed, and gives its stdout. `what` completes "Could not ...". */
export async function mustRun(shell: Shell, what: string, script: string, options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await shell.run(script, options);
  if (code === 0) return stdout;
  const tail = (stderr.trim() || stdout.trim()).split('\n').slice(-8);
  throw new NodejoinError(`Could not ${what} on ${shell.name}: ${tail.at(-1) || `exit code ${code}`}`, {
    code: 'command-failed',
    remedy: `Mend that on ${shell.name} and run the same command again.`,
    evidence: tail.join('\n'),
  });
}
