import backupScript from '../../host/backup.sh';
import type { Step } from '../../model/plan.js';
import library from './library.sh';

/** A fix script, with the functions that all of them share. */
export function scriptStep(script: string, ...args: string[]): Step {
  return { kind: 'script', script: backupScript + library + script, args, timeoutMs: 300_000 };
}
