import { keptOffBy } from '../../cluster/hold-marks.js';
import type { Engine, Joiner } from '../../model/engine.js';
import type { ClusterContext } from '../../model/plan.js';
import type { Skip, Assessment, Problem } from '../../model/problem.js';
import { decide, type Decision } from '../../plan/policy.js';
import { assessStanding } from '../../plan/standing.js';
import { testReachability } from '../../reachability/test-reachability.js';
import { judgeHost } from '../../rules/index.js';
import { listOf } from '../../util/text.js';
import type { Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { policyOf } from '../workspace.js';
import { controlPlanePeer } from './observe.js';

export interface Judgement extends Decision {
  skipped: Skip[];
}

export async function contextOf(
  session: OpenSession,
  engine: Engine,
  batch: [Joiner, ...Joiner[]],
): Promise<ClusterContext> {
  const { cluster, config, playbook } = session;
  return {
    cluster,
    config,
    playbook,
    batch,
    engine: engine.traits,
    controlPlane: await controlPlanePeer(session, batch[0].reference),
  };
}

export function judgementOf(
  { options }: Invocation,
  session: OpenSession,
  parts: (Assessment | undefined)[],
): Judgement {
  return {
    ...decide(
      parts.flatMap((part) => part?.problems ?? []),
      policyOf(options, session.playbook),
    ),
    skipped: parts.flatMap((part) => part?.skipped ?? []),
  };
}

function taintProblems({ spec }: Joiner, { cluster }: ClusterContext): Problem[] {
  return spec.taints.flatMap((taint) => {
    const keptOff = keptOffBy(taint, cluster.daemonSets).map(({ name }) => name);
    if (keptOff.length === 0) return [];
    return {
      id: 'taint-blocks-system-pods',
      severity: 'error',
      summary: `The taint ${taint.key}:${taint.effect} would keep ${listOf(keptOff)} off ${spec.name}.`,
      evidence: `No toleration of ${listOf(keptOff)} matches it, and pods on the node need them.`,
      remedy: 'Use another effect, or add a toleration to those DaemonSets.',
    };
  });
}

/** Everything about these hosts but what the engine has to say: membership, leftovers, rules and network paths. */
export async function assessHosts(
  session: OpenSession,
  context: ClusterContext,
  hosts: Joiner[],
): Promise<Map<string, Assessment[]>> {
  const paths = await testReachability(session, hosts, context.engine);
  return new Map(
    hosts.map((host) => [
      host.spec.name,
      [
        assessStanding(host.spec, host.facts, session.cluster),
        judgeHost({ ...context, host, reference: host.reference }),
        { problems: taintProblems(host, context), skipped: [] },
        paths.get(host.spec.name) ?? { problems: [], skipped: [] },
      ],
    ]),
  );
}
