import { cleanHosts, planCleaning } from '../workflow/phases/clean.js';
import { withConsent } from '../workflow/phases/consent.js';
import type { Command } from './command.js';
import { openJob } from './open-job.js';

export const clean: Command = async (invocation, words) => {
  const phases = invocation.options.check ? [planCleaning] : [...withConsent(planCleaning), cleanHosts];
  await invocation.runner.runPhases(phases, await openJob(invocation, words));
};
