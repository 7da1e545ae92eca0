import { invalidInput } from '../model/errors.js';
import { didYouMean } from '../util/suggest.js';
import { listOf } from '../util/text.js';
import { jobOn, type Invocation, type Job } from '../workflow/job.js';
import { likelyPeers } from '../workflow/peers.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace } from '../workflow/workspace.js';
import { hostNames } from './host-names.js';

/** A job on nodes of the cluster: those that are named, or else all. */
export async function openNodes(invocation: Invocation, words: string[]): Promise<Job> {
  const { options } = invocation;
  const named = hostNames(words, options);
  const workspace = await openWorkspace(options);
  const session = await openSession(invocation, workspace, named, (nodes) => [
    ...likelyPeers(nodes, workspace.playbook),
    ...named.filter((name) => nodes.some((node) => node.name === name)),
  ]);
  const nodeNames = session.cluster.nodes.map(({ name }) => name);
  const strangers = named.filter((name) => !nodeNames.includes(name));
  if (strangers.length > 0) {
    throw invalidInput(`The cluster has no Node called ${listOf(strangers)}; it has ${listOf(nodeNames, 8)}.`, {
      code: 'node-unknown',
      remedy:
        didYouMean(strangers[0] ?? '', nodeNames).trim() ||
        `Check the name, or run "nodejoin add ${strangers.join(' ')}".`,
    });
  }
  return jobOn(session, named.length > 0 ? named : nodeNames, invocation);
}
