import { invalidInput } from '../model/errors.js';
import { listOf } from '../util/text.js';
import { jobOn } from '../workflow/job.js';
import { cordonFaulty } from '../workflow/phases/cordon.js';
import { planReleases } from '../workflow/phases/plan-releases.js';
import { probeNodes } from '../workflow/phases/probe.js';
import { dropOverriddenHolds, judgeProofs, releaseNodes } from '../workflow/phases/release.js';
import type { Phase } from '../workflow/runner.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace } from '../workflow/workspace.js';
import type { Command } from './command.js';
import { hostNames } from './host-names.js';

const verifyPhases: Phase[] = [planReleases, dropOverriddenHolds, probeNodes, judgeProofs, releaseNodes, cordonFaulty];

export const verify: Command = async (invocation, words) => {
  const { options, runner } = invocation;
  if (Boolean(options.all) === words.length > 0) {
    throw invalidInput('verify takes either the names of nodes or --all.', {
      code: 'usage',
      remedy: 'See `nodejoin verify --help`.',
    });
  }
  const named = hostNames(words, options);
  const session = await openSession(invocation, await openWorkspace(options), named);
  const nodeNames = session.cluster.nodes.map(({ name }) => name);
  const strangers = named.filter((name) => !nodeNames.includes(name));
  if (strangers.length > 0) {
    throw invalidInput(`The cluster has no Node called ${listOf(strangers)}; it has ${listOf(nodeNames, 8)}.`, {
      code: 'node-unknown',
    });
  }
  await runner.runPhases(verifyPhases, jobOn(session, options.all ? nodeNames : named, invocation));
};
