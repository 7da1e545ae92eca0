import { deleteDeadNode } from '../../cluster/inherited-marks.js';
import { cleanUp } from '../../leftovers/clean-up.js';
import type { Action } from '../../model/plan.js';
import { problemOf, type Assessment } from '../../model/problem.js';
import type { HostState } from '../../model/report.js';
import { afterFixing } from '../../plan/policy.js';
import { assessStanding } from '../../plan/standing.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { judgementOf, type Judgement } from './judge.js';
import type { Observed } from './observe.js';
import { mark, perform } from './record.js';

function liveMember(name: string): Assessment {
  const remedy = `To take it out of the cluster, run "nodejoin remove ${name}".`;
  const evidence = "Its kubelet's credentials find its Node.";
  return {
    problems: [
      problemOf('live-member', {
        summary: `${name} is a node of this cluster, and is never cleaned.`,
        evidence,
        remedy,
      }),
    ],
    skipped: [],
  };
}

/** What cleaning alone would do to a host. */
export function judgeCleaning(
  invocation: Invocation,
  session: OpenSession,
  { spec, facts }: Observed,
): Judgement & { state: HostState } {
  const standing = assessStanding(spec, facts, session.cluster);
  const { state, problems } = standing;
  const judgement = judgementOf(invocation, session, [
    state === 'member' || state === 'held' ? liveMember(spec.name) : standing,
  ]);
  // An error that only the operator can mend does not stop the rest; a refusal stops it all.
  const isRefused = judgement.findings.some(
    ({ id, fix }) => fix !== 'planned' && problems.some((problem) => problem.id === id && problem.unwaivable),
  );
  return { ...judgement, state, actions: isRefused ? [] : judgement.actions };
}

/** Cleans, then looks again to see that it worked. */
export async function cleanHost(
  invocation: Invocation,
  session: OpenSession,
  { spec }: Observed,
  actions: Action[],
): Promise<void> {
  const host = reportOn(invocation, spec.name);
  for (const { id, summary, step } of actions) {
    session.run.stop.throwIfAborted();
    mark(host, id, 'planned', summary);
    await perform(host, id, async () => {
      if (step.kind === 'clean') return cleanUp(session, spec, step.leftovers);
      if (step.kind !== 'delete-node') return;
      await deleteDeadNode(session.api, step);
      await session.refreshNodes();
    });
  }
  const now = judgeCleaning(invocation, session, { spec, facts: await session.facts(spec.name, { fresh: true }) });
  host.state = now.state;
  host.findings = afterFixing(host.findings, now.findings, () => true);
  host.outcome = now.actions.length > 0 ? 'failed' : now.blocked ? 'blocked' : 'ok';
}
