import { labelAsWorker } from '../../cluster/nodes.js';
import type { Joiner } from '../../model/engine.js';
import type { Problem } from '../../model/report.js';
import type { Progress } from '../../model/session.js';
import { mapBounded } from '../../util/concurrency.js';
import { listOf } from '../../util/text.js';
import { finishHostsFile, restoreHostsFiles } from './hosts-file.js';
import { join } from './join.js';
import type { Kk } from './options.js';
import { tidyWorkFolder } from './private-files.js';
import { namesOf, scopeOf } from './scope.js';

/** What kk does after `kubeadm join` and may not have got to. `resumed` says that kk ran in an earlier, cut-off run. */
export async function finish(kk: Kk, joiners: Joiner[], resumed: boolean, progress: Progress): Promise<Problem[]> {
  const { session, config, options, version } = kk;
  const names = joiners.map(({ spec }) => spec.name);
  const problems: Problem[] = [];
  if (resumed) {
    progress('Checking the existing nodes');
    await tidyWorkFolder(kk);
    problems.push(
      ...(await restoreHostsFiles(kk, namesOf(scopeOf(config, session.cluster.nodes, names, options.isolate).visited))),
    );
  }
  if (joiners.length === 0) return problems;

  const finishHostsFiles = async (hosts: Joiner[]): Promise<Joiner[]> => {
    const balanced = await mapBounded(hosts, ({ spec }) => finishHostsFile(kk, spec.name));
    return hosts.filter((_, index) => !balanced[index]);
  };
  let [unbalanced] = await Promise.all([
    finishHostsFiles(joiners),
    mapBounded(names, (name) => labelAsWorker(session.api, name)),
  ]);
  // kk 1 to 3 set up a node's balancer after its join, and a second run skips the join itself.
  if (unbalanced.length > 0 && resumed && version.major < 4 && !session.run.stop.aborted) {
    problems.push(...(await join(kk, unbalanced, progress)).problems);
    unbalanced = await finishHostsFiles(unbalanced);
  }
  if (unbalanced.length > 0) {
    problems.push({
      id: 'kk-unfinished',
      severity: 'warning',
      summary: `${listOf(unbalanced.map(({ spec }) => spec.name))} will reach the API through one control-plane host only.`,
      evidence: 'The config asks for a local haproxy, and none answers there on 127.0.0.1.',
      remedy: 'Mend what stopped kk, then run kk add nodes again; it skips the join.',
    });
  }
  return problems;
}
