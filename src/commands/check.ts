import { jobOn, type Invocation, type Job } from '../workflow/job.js';
import { markFixable } from '../workflow/phases/mark-fixable.js';
import { planJoins } from '../workflow/phases/plan-joins.js';
import type { Phase } from '../workflow/runner.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace, refuseBadSmokeJobs } from '../workflow/workspace.js';
import type { Command } from './command.js';
import { hostNames } from './host-names.js';

export const checkPhases: Phase[] = [planJoins, markFixable];

export async function openJoinJob(invocation: Invocation, words: string[]): Promise<Job> {
  const names = hostNames(words, invocation.options);
  const workspace = await openWorkspace(invocation.options);
  await refuseBadSmokeJobs(workspace.playbook);
  return jobOn(await openSession(invocation, workspace, names), names, invocation);
}

export const check: Command = async (invocation, words) => {
  invocation.state.command = 'check';
  const job = await openJoinJob({ ...invocation, options: { ...invocation.options, check: true } }, words);
  await invocation.runner.runPhases(checkPhases, job);
};
