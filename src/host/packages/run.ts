import type { SystemFacts } from '../../model/facts.js';
import type { Progress } from '../../model/session.js';
import type { Shell } from '../../model/shell.js';
import backupScript from '../../transfer/backup.sh';
import { pause } from '../../util/concurrency.js';
import { wholeChange } from '../whole-change.js';
import { lockLine } from './failure.js';
import library from './manager.sh';
import unfinished from './unfinished.sh';

export interface PackageHost {
  shell: Shell;
  manager: NonNullable<SystemFacts['packageManager']>;
  progress: Progress;
  /** Ends the wait for a lock. An install that has begun is left to finish. */
  stop: AbortSignal;
  lockWaitMs?: number;
}

// Long enough for the unattended upgrade that a cloud image starts at its first boot.
const defaultLockWaitMs = 10 * 60_000;
const installTimeoutMs = 15 * 60_000;

/**
 * Runs a script that uses the functions of manager.sh, again and again for as long as it meets another's lock. Once
 * begun, it finishes without the connection.
 */
export async function runPackageScript(
  { shell, manager, progress, stop, lockWaitMs = defaultLockWaitMs }: PackageHost,
  script: string,
  args: string[],
): Promise<{ ok: boolean; output: string }> {
  const whole = wholeChange(backupScript + unfinished + library + script, 0);
  const deadline = performance.now() + lockWaitMs;
  for (let pauseMs = 500; ; pauseMs = Math.min(pauseMs * 2, 4000)) {
    const result = await shell.run(whole, { args: [manager, ...args], timeoutMs: installTimeoutMs });
    const output = `${result.stdout}\n${result.stderr}`;
    const lock = result.code === 0 ? undefined : lockLine(output);
    if (!lock || performance.now() >= deadline) return { ok: result.code === 0, output };
    progress(`Waiting for another package manager: ${lock}`);
    await pause(pauseMs, stop);
  }
}
