import { jobOn, type Invocation, type Job } from '../workflow/job.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace, refuseBadSmokeJobs } from '../workflow/workspace.js';
import { hostNames } from './host-names.js';

/** Reads the operator's files, then the cluster. */
export async function openJob(invocation: Invocation, words: string[], { probes = false } = {}): Promise<Job> {
  const names = hostNames(words, invocation.options);
  const workspace = await openWorkspace(invocation.options);
  if (probes) await refuseBadSmokeJobs(workspace.playbook);
  return jobOn(await openSession(invocation, workspace, names), names, invocation);
}
