import { invalidInput } from '../model/errors.js';
import { withConsent } from '../workflow/phases/consent.js';
import { markFixable } from '../workflow/phases/mark-fixable.js';
import { recordMembers } from '../workflow/phases/record-members.js';
import { planReplacement } from '../workflow/phases/replace.js';
import type { Phase } from '../workflow/runner.js';
import { joinPhases } from './add.js';
import type { Command } from './command.js';
import { hostNames } from './host-names.js';
import { openJob } from './open-job.js';

// A Node that was refused is left with no trace.
const recordSuccessor: Phase = {
  ...recordMembers,
  isNeeded: ({ hosts }) => hosts.some(({ plan }) => plan.actions.length > 0),
};

export const replace: Command = async (invocation, words) => {
  if (hostNames(words, invocation.options).length > 1)
    throw invalidInput('replace takes one Node at a time.', { code: 'usage', remedy: 'Run it once for each.' });
  const phases = invocation.options.check
    ? [planReplacement, markFixable]
    : [...withConsent(planReplacement), ...joinPhases, recordSuccessor];
  await invocation.runner.runPhases(phases, await openJob(invocation, words, { joins: true }));
};
