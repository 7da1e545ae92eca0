import type { Joiner } from '../../model/engine.js';
import type { Progress } from '../../model/session.js';
import { mapBounded } from '../../util/concurrency.js';
import { listOf } from '../../util/text.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { recordInConfig } from './config-edit.js';
import { runHooks } from './hooks.js';
import { holdNodes } from './hold.js';
import { finishJoins, joinHosts } from './join.js';
import { heldIn, type EngineSource, type Plan } from './plan.js';
import { prepare } from './prepare.js';
import { prove } from './prove.js';
import { attemptOn } from './record.js';

/** The phases of `add` after the plan. Each takes the hosts that are still on their way and gives those that go on. */
export async function applyPlan(
  invocation: Invocation,
  session: OpenSession,
  engines: EngineSource,
  plan: Plan,
): Promise<void> {
  function phase<T extends Joiner>(verb: string, hosts: T[], work: (progress: Progress) => Promise<T[]>): Promise<T[]> {
    if (hosts.length === 0) return Promise.resolve([]);
    session.run.stop.throwIfAborted();
    return invocation.ui.phase(
      `${verb} ${listOf(
        hosts.map(({ spec }) => spec.name),
        4,
      )}`,
      work,
    );
  }

  const isWell = ({ spec }: Joiner): boolean => reportOn(invocation, spec.name).outcome === 'ok';

  const ready = await phase('Preparing', plan.joins, async (progress) =>
    prepare(invocation, session, await engines(), plan.joins, progress),
  );
  const unheld = heldIn(plan).filter(({ spec }) => session.node(spec.name)?.hold === 'taint-only');
  const toHold = [...ready, ...unheld];
  await phase('Holding', toHold, async () => holdNodes(invocation, session, await engines(), toHold));

  const work = new Map(plan.reruns);
  if (ready.length > 0) work.set(await engines(), [...ready, ...(work.get(await engines()) ?? [])]);
  const joined: Joiner[] = [];
  for (const [engine, hosts] of work) {
    const held = hosts.filter(isWell);
    joined.push(
      ...(await phase('Joining', held, (progress) => joinHosts(invocation, session, engine, held, progress))),
    );
  }
  // This is done even after a first Ctrl-C: the config is the operator's only record of the cluster.
  const recorded = await recordInConfig(invocation, session, [...joined, ...plan.held, ...plan.members]);
  const members = recorded.filter((host) => plan.members.includes(host));
  const unfinished = recorded.filter((host) => isWell(host) && !members.includes(host));
  const finished = await phase('Finishing', unfinished, () => finishJoins(invocation, session, engines, unfinished));

  const nodes = [...finished, ...members];
  await phase('Verifying', nodes, async (progress) => {
    const references = new Map(nodes.map(({ spec, reference }) => [spec.name, reference.node.name]));
    await prove(invocation, session, [...references.keys()], { starting: finished.length > 0, references }, progress);
    return nodes;
  });

  const failed = [...plan.joins, ...heldIn(plan)].filter((host) => !isWell(host));
  await mapBounded(failed, ({ spec }) =>
    attemptOn(invocation, reportOn(invocation, spec.name), () => runHooks(invocation, session, 'on-failure', spec)),
  );
}
