import { jobOn } from '../workflow/job.js';
import { cleanHosts, planCleaning } from '../workflow/phases/clean.js';
import { withConsent } from '../workflow/phases/consent.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace } from '../workflow/workspace.js';
import type { Command } from './command.js';
import { hostNames } from './host-names.js';

export const clean: Command = async (invocation, words) => {
  const { options, runner } = invocation;
  const names = hostNames(words, options);
  const session = await openSession(invocation, await openWorkspace(options), names);
  const phases = options.check ? [planCleaning] : [...withConsent(planCleaning), cleanHosts];
  await runner.runPhases(phases, jobOn(session, names, invocation));
};
