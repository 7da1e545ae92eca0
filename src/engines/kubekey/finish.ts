import { labelAsWorker } from '../../cluster/nodes.js';
import type { Joiner } from '../../model/engine.js';
import { problemOf, type Problem } from '../../model/problem.js';
import { finishKubeadm } from '../finish-kubeadm.js';
import { finishHostsFile, restoreHostsFiles } from './hosts-file.js';
import { removeAdminCopy } from './new-host.js';
import type { Kk } from './options.js';
import { namesOf, scopeOf } from './scope.js';

/** For hosts whose kk ran in an earlier run, which may have been cut off. */
export function restore(kk: Kk, joiners: Joiner[]): Promise<Problem[]> {
  const names = joiners.map(({ spec }) => spec.name);
  const { visited } = scopeOf(kk.config, kk.session.cluster.nodes, names, kk.options.isolate);
  return restoreHostsFiles(kk, namesOf(visited));
}

/** What follows kk. */
export async function finish(kk: Kk, joiner: Joiner): Promise<Problem[]> {
  const { name } = joiner.spec;
  const [balanced] = await Promise.all([
    finishHostsFile(kk, name),
    removeAdminCopy(kk, joiner),
    labelAsWorker(kk.session.api, name).then(() => finishKubeadm(kk.session, joiner)),
  ]);
  if (balanced) return [];
  const problem = problemOf('kk-unfinished', {
    severity: 'warning',
    summary: `${name} will reach the API through one control-plane host only.`,
    evidence: 'The config asks for a local haproxy, and none answers there on 127.0.0.1.',
    remedy: 'Mend what stopped kk, then run kk add nodes again; it skips the join.',
  });
  return [problem];
}
