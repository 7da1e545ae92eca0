import { markHooksRun } from '../../cluster/hold.js';
import { hooksDue, runHooks } from '../hooks.js';
import { at, type HostAt } from '../host-run.js';
import type { Phase } from '../runner.js';
import { changeAndLookAgain } from './fix.js';

export const beforeJoinHooks: Phase<HostAt<'new'>> = {
  title: 'Running the before-join hooks for',
  hosts: (job) => at('new')(job).filter((host) => hooksDue(host, 'before-join')[0]),
  // A hook may mount or start anything, so what guards the join is judged once more.
  run: (job, tasks) => changeAndLookAgain(job, tasks, (host) => runHooks(job.session, host, 'before-join')),
};

export const afterJoinHooks: Phase = {
  title: 'Running the after-join hooks for',
  hosts: (job) => at('registered')(job).filter((host) => hooksDue(host, 'after-join')[0]),
  run: ({ session }, { each }) => each((host) => runHooks(session, host, 'after-join')),
};

export const afterReleaseHooks: Phase = {
  title: 'Running the after-release hooks for',
  outlastsStop: true,
  hosts: at('released'),
  run: ({ session }, { each }) =>
    each(async (host) => {
      try {
        await runHooks(session, host, 'after-release');
      } finally {
        // A hook that failed has been reported, and is not due again. One that was cut off is.
        if (!session.run.kill.aborted) session.remember(await markHooksRun(session.api, host.name));
      }
      host.advance({ at: 'done' });
    }),
};

export const onFailureHooks: Phase = {
  title: 'Running the on-failure hooks for',
  outlastsStop: true,
  hosts: ({ hosts }) => hosts.filter((host) => host.halted && hooksDue(host, 'on-failure')[0]),
  run: ({ session }, { each }) => each((host) => runHooks(session, host, 'on-failure')),
};
