import { labelAsWorker } from '../../cluster/nodes.js';
import type { Joiner } from '../../model/engine.js';
import { problemOf, type Problem } from '../../model/problem.js';
import { mapBounded } from '../../util/concurrency.js';
import { listOf } from '../../util/text.js';
import { finishKubeadm } from '../finish-kubeadm.js';
import { finishHostsFile, restoreHostsFiles } from './hosts-file.js';
import { removeAdminCopy } from './new-host.js';
import type { Kk } from './options.js';
import { namesOf, scopeOf } from './scope.js';

/** What follows kk. `sawKk` is false if kk last ran in an earlier run, which may have been cut off. */
export async function finish(kk: Kk, joiners: Joiner[], sawKk: boolean): Promise<Problem[]> {
  const { session, config, options } = kk;
  const names = joiners.map(({ spec }) => spec.name);
  const { visited } = scopeOf(config, session.cluster.nodes, names, options.isolate);
  const problems = sawKk ? [] : await restoreHostsFiles(kk, namesOf(visited));
  const unbalanced = await mapBounded(joiners, async (joiner) => {
    const { name } = joiner.spec;
    const [balanced] = await Promise.all([
      finishHostsFile(kk, name),
      removeAdminCopy(kk, joiner),
      labelAsWorker(session.api, name).then(() => finishKubeadm(session, joiner)),
    ]);
    return balanced ? [] : [name];
  });
  if (unbalanced.flat().length === 0) return problems;
  const problem = problemOf('kk-unfinished', {
    severity: 'warning',
    summary: `${listOf(unbalanced.flat())} will reach the API through one control-plane host only.`,
    evidence: 'The config asks for a local haproxy, and none answers there on 127.0.0.1.',
    remedy: 'Mend what stopped kk, then run kk add nodes again; it skips the join.',
  });
  return [...problems, problem];
}
