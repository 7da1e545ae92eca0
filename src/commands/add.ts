import { withConsent } from '../workflow/phases/consent.js';
import { finishJoins, markNodesJoined } from '../workflow/phases/finish.js';
import { confirmFollowUps, fixFollowUps, fixHosts } from '../workflow/phases/fix.js';
import { holdNodes } from '../workflow/phases/hold.js';
import { afterJoinHooks, beforeJoinHooks, onFailureHooks } from '../workflow/phases/hooks.js';
import { joinHosts } from '../workflow/phases/join.js';
import { planJoins } from '../workflow/phases/plan-joins.js';
import { probeNodes } from '../workflow/phases/probe.js';
import { recordInConfig } from '../workflow/phases/record-in-config.js';
import { recordMembers } from '../workflow/phases/record-members.js';
import { dropOverriddenHolds, judgeProofs, releaseNodes } from '../workflow/phases/release.js';
import type { Phase } from '../workflow/runner.js';
import { check } from './check.js';
import type { Command } from './command.js';
import { openJob } from './open-job.js';

/** A phase takes the hosts that are still on their way, and does for each what its plan has, and no more. */
export const addPhases: Phase[] = [
  ...withConsent(planJoins),
  fixHosts,
  confirmFollowUps,
  fixFollowUps,
  beforeJoinHooks,
  holdNodes,
  joinHosts,
  recordInConfig,
  finishJoins,
  afterJoinHooks,
  markNodesJoined,
  dropOverriddenHolds,
  probeNodes,
  judgeProofs,
  releaseNodes,
  onFailureHooks,
];

export const add: Command = async (invocation, words) => {
  if (invocation.options.check) return check(invocation, words);
  await invocation.runner.runPhases([...addPhases, recordMembers], await openJob(invocation, words, { probes: true }));
};
