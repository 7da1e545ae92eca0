import { parseDuration } from '../settings/values.js';
import { jobOn } from '../workflow/job.js';
import { withConsent } from '../workflow/phases/consent.js';
import { planRemovals } from '../workflow/phases/plan-removal.js';
import {
  cleanRest,
  cordonLeavers,
  deleteNode,
  drainNode,
  recordRemoval,
  refuseNewLosses,
  removeEntry,
  removeInTurn,
  stopKubelet,
} from '../workflow/phases/remove.js';
import type { Phase } from '../workflow/runner.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace } from '../workflow/workspace.js';
import type { Command } from './command.js';
import { hostNames } from './host-names.js';

const removePhases = (drainLimitMs: number): Phase[] => [
  ...withConsent(planRemovals),
  cordonLeavers,
  removeInTurn([
    refuseNewLosses,
    recordRemoval,
    drainNode(drainLimitMs),
    stopKubelet,
    deleteNode,
    cleanRest,
    removeEntry,
  ]),
];

export const remove: Command = async (invocation, words) => {
  const { options, runner } = invocation;
  const names = hostNames(words, options);
  const phases = removePhases(parseDuration(options.timeout ?? '5m'));
  const session = await openSession(invocation, await openWorkspace(options), names);
  await runner.runPhases(options.check ? [planRemovals] : phases, jobOn(session, names, invocation));
};
