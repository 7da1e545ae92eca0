// What only a trial can show before the join: whether the runtime starts a sandbox, and which nodes work as it is.
import { trySandbox } from '../../host/trial/sandbox.js';
import { decide } from '../../plan/policy.js';
import { surveyPeers } from '../../verify/index.js';
import { at, joinersOf, type HostAt } from '../host-run.js';
import type { Phase } from '../runner.js';

/** It goes on while the hosts are fixed. */
export const beginSurvey: Phase<HostAt<'new'>> = {
  title: 'Probing the cluster as it is, before',
  isQuiet: true,
  hosts: at('new'),
  run(job) {
    const survey = (job.survey = surveyPeers(job.session));
    job.runner.defer(async () => void (await survey));
  },
};

export const tryHosts: Phase<HostAt<'new'>> = {
  title: 'Trying',
  hosts: at('new'),
  async run({ session, policy, state, survey, engines }, { hosts, each }) {
    (await engines()).readAhead?.(joinersOf(hosts));
    await each(async (host) => {
      const { joiner } = host.stage;
      await host.perform('try-sandbox', async () => {
        const trial = await trySandbox(await session.shell(host.name), joiner, joiner.reference, session.run.id);
        const { findings, skipped, blocked } = decide([trial], policy);
        host.findings.unshift(...findings);
        host.skipped.push(...skipped);
        if (blocked) host.halt('blocked');
        return skipped[0] ? 'it could not be tried' : findings[0] && 'it was refused';
      });
    });
    const { sound = [], obstacle } = (await survey) ?? {};
    if (obstacle) state.tell(obstacle);
    for (const host of hosts) {
      if (obstacle) host.halt('blocked');
      host.stage.joiner.soundPeers = sound;
    }
  },
};
