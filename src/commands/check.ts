import { savePlan } from '../workflow/phases/approval.js';
import { markFixable } from '../workflow/phases/mark-fixable.js';
import { planJoins } from '../workflow/phases/plan-joins.js';
import { refuseOtherFile } from '../workflow/plan-file.js';
import type { Phase } from '../workflow/runner.js';
import type { Command } from './command.js';
import { openJob } from './open-job.js';

export const checkPhases: Phase[] = [planJoins, markFixable];

export const check: Command = async (invocation, words) => {
  invocation.state.command = 'check';
  invocation.options.check = true;
  if (invocation.options.out !== undefined) refuseOtherFile(invocation.options.out);
  await invocation.runner.runPhases([...checkPhases, savePlan], await openJob(invocation, words, { joins: true }));
};
