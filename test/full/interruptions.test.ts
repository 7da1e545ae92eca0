// NODEJOIN_SEEDS=7 repeats one trial, and NODEJOIN_SEEDS=60-119 tries others.
import { afterAll, beforeAll, describe, it } from 'vitest';
import { profile } from '../lab/harness.js';
import { endTrials, runTrial, timeJobs, trialOf } from '../support/lab-interruptions.js';

const [first, last = first] = (process.env.NODEJOIN_SEEDS ?? '0-59').split('-').map(Number);
const trials = Array.from({ length: last - first + 1 }, (_, index) => trialOf(first + index));

describe.runIf(profile === 'current')('the same command recovers from', () => {
  beforeAll(timeJobs, 600_000);
  afterAll(endTrials);
  for (const trial of trials) it(trial.title, () => runTrial(trial), 600_000);
});
