import { lstatSync, lutimes, readlinkSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errnoOf, explained, invalidInput, messageOf } from '../model/errors.js';
import { attempt } from '../util/attempt.js';
import { busy, diedHere, parseHolder, type Holder } from './holder.js';
import { lockSeconds, renewEveryMs } from './lease.js';

const targetOf = (lock: string): string | undefined => attempt(() => readlinkSync(lock));

function clearIfDead(lock: string, file: string): void {
  const holder = parseHolder(targetOf(lock));
  const renewed = lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const secondsLeft = lockSeconds - (Date.now() - renewed) / 1000;
  if (secondsLeft > 0 && !diedHere(holder)) throw busy(file, holder?.name ?? lock, secondsLeft);
  rmSync(lock, { force: true });
}

/**
 * Locks a file against other nodejoin runs, and gives the function that unlocks it. The lock is a symbolic link whose
 * target names the holder: it appears whole or not at all, on NFS too.
 */
export function lockFile(file: string, holder: Holder): () => void {
  const real = realpathSync(file);
  const lock = join(dirname(real), `.${basename(real)}.nodejoin-lock`);
  const mark = JSON.stringify(holder);
  for (;;) {
    try {
      symlinkSync(mark, lock);
      break;
    } catch (error) {
      if (errnoOf(error) === 'ENOSPC') throw explained(error);
      if (errnoOf(error) !== 'EEXIST') {
        throw invalidInput(`Cannot write beside ${file}: ${messageOf(error).replace(/,.*/s, '')}.`, {
          code: 'config-unwritable',
          remedy: 'Run nodejoin as a user who may write to that folder.',
          file,
        });
      }
      clearIfDead(lock, file);
    }
  }
  const ticker = setInterval(() => {
    // A renewal that fails must not end the run: the Lease still guards it.
    if (targetOf(lock) === mark) lutimes(lock, new Date(), new Date(), () => undefined);
  }, renewEveryMs);
  return () => {
    clearInterval(ticker);
    if (targetOf(lock) === mark) rmSync(lock, { force: true });
  };
}
