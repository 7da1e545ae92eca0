import { jobOn, type Invocation, type Job } from '../workflow/job.js';
import { likelyPeers } from '../workflow/peers.js';
import { openSession, type Expected } from '../workflow/session.js';
import { openWorkspace, refuseBadSmokeJobs } from '../workflow/workspace.js';
import { hostNames } from './host-names.js';

/** Reads the operator's files, then the cluster. `joins`: the hosts are to be compared with nodes, and proved. */
export async function openJob(invocation: Invocation, words: string[], { joins = false } = {}): Promise<Job> {
  const names = hostNames(words, invocation.options);
  const workspace = await openWorkspace(invocation.options);
  if (joins) await refuseBadSmokeJobs(workspace.playbook);
  const expected: Expected = (nodes) => [...likelyPeers(nodes, workspace.playbook), ...names];
  return jobOn(await openSession(invocation, workspace, names, joins ? expected : undefined), names, invocation);
}
