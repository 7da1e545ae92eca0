import { keptOffBy } from '../cluster/hold-marks.js';
import type { Engine, Joiner } from '../model/engine.js';
import type { ClusterContext } from '../model/plan.js';
import { problemOf, type Assessment, type Problem } from '../model/problem.js';
import type { Session } from '../model/session.js';
import { assessStanding } from '../plan/standing.js';
import { testReachability } from '../reachability/test-reachability.js';
import { judgeHost } from '../rules/index.js';
import { listOf } from '../util/text.js';
import { controlPlanePeer } from './observe.js';
import type { OpenSession } from './session.js';

export async function contextOf(
  session: OpenSession,
  engine: Engine,
  batch: [Joiner, ...Joiner[]],
): Promise<ClusterContext> {
  const { cluster, config, playbook } = session;
  const controlPlane = await controlPlanePeer(session, batch[0].reference);
  return { cluster, config, playbook, batch, engine: engine.traits, controlPlane };
}

function taintProblems({ spec }: Joiner, { cluster }: ClusterContext): Problem[] {
  return spec.taints.flatMap((taint) => {
    const keptOff = keptOffBy(taint, cluster.daemonSets).map(({ name }) => name);
    if (keptOff.length === 0) return [];
    return problemOf('taint-blocks-system-pods', {
      summary: `The taint ${taint.key}:${taint.effect} would keep ${listOf(keptOff)} off ${spec.name}.`,
      evidence: `No toleration of ${listOf(keptOff)} matches it, and pods on the node need them.`,
    });
  });
}

/** Everything about these hosts but what the engine has to say: membership, leftovers, rules and reachability. */
export async function assessHosts(
  session: Session,
  context: ClusterContext,
  hosts: Joiner[],
): Promise<(host: Joiner) => (Assessment | undefined)[]> {
  const reachability = await testReachability(session, hosts, context.engine);
  return (host) => [
    assessStanding(host.spec, host.facts, session.cluster),
    judgeHost({ ...context, host, reference: host.reference }),
    { problems: taintProblems(host, context), skipped: [] },
    reachability.get(host.spec.name),
  ];
}
