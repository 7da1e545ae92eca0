import { turnWaitMs, wholeChange } from '../../host/whole-change.js';
import type { Step } from '../../model/plan.js';
import backupScript from '../../transfer/backup.sh';
import library from './library.sh';

/** A fix script, with the functions that all of them share. */
export function scriptStep(script: string, ...args: string[]): Extract<Step, { kind: 'script' }> {
  return {
    kind: 'script',
    script: wholeChange(backupScript + library + script),
    args,
    timeoutMs: turnWaitMs + 300_000,
  };
}
