import { markFixable } from '../workflow/phases/mark-fixable.js';
import { planJoins } from '../workflow/phases/plan-joins.js';
import type { Phase } from '../workflow/runner.js';
import type { Command } from './command.js';
import { openJob } from './open-job.js';

export const checkPhases: Phase[] = [planJoins, markFixable];

export const check: Command = async (invocation, words) => {
  invocation.state.command = 'check';
  invocation.options.check = true;
  await invocation.runner.runPhases(checkPhases, await openJob(invocation, words, { probes: true }));
};
