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
  outlastsStop: true,
  hosts: (job) => at('registered')(job).filter((host) => hooksDue(host, 'after-join')[0]),
  run: ({ session }, { each }) => each((host) => runHooks(session, host, 'after-join')),
};

export const onFailureHooks: Phase = {
  title: 'Running the on-failure hooks for',
  outlastsStop: true,
  hosts: ({ hosts }) => hosts.filter((host) => host.halted && hooksDue(host, 'on-failure')[0]),
  run: ({ session }, { each }) => each((host) => runHooks(session, host, 'on-failure')),
};
