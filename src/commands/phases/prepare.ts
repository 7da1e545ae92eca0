import type { Engine } from '../../model/engine.js';
import { NodejoinError } from '../../model/errors.js';
import type { Action } from '../../model/plan.js';
import type { Problem } from '../../model/problem.js';
import { withoutFix } from '../../model/report.js';
import type { Progress } from '../../model/session.js';
import { afterFixing } from '../../plan/policy.js';
import { assessStanding } from '../../plan/standing.js';
import { mapBounded } from '../../util/concurrency.js';
import { applyAction } from '../../workflow/apply-action.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { runHooks } from './hooks.js';
import { assessHosts, contextOf, judgementOf } from './judge.js';
import type { PlannedJoin } from './plan-joins.js';
import { attemptOn, mark, perform } from './record.js';

// A fix can bring another to light, as a new runtime does its settings. Whatever removes things needs the operator's yes.
const followUpKinds = ['script', 'packages'];
const mostRounds = 2;

async function applyActions(
  invocation: Invocation,
  session: OpenSession,
  join: PlannedJoin,
  progress: Progress,
): Promise<void> {
  const host = reportOn(invocation, join.spec.name);
  for (const action of join.actions) {
    session.run.stop.throwIfAborted();
    progress(`${host.name}: ${action.summary}`);
    await perform(host, action.id, () =>
      applyAction(session, join, join.reference, action, (line) => progress(`${host.name}: ${line}`)),
    ).catch((error: unknown) => {
      // The fresh look that follows decides whether the host can still join.
      const goesOn = action.optional && error instanceof NodejoinError && error.outcome !== 'invalid';
      if (!goesOn) throw error;
      mark(host, action.id, 'failed', `${action.summary} (${error.message})`);
    });
  }
}

function joinedMeanwhile(name: string): Problem {
  return {
    id: 'plan-changed',
    severity: 'error',
    summary: `The kubelet of ${name} registered while the host was being prepared.`,
    evidence: 'An earlier join got through after all.',
    remedy: 'Run the same command again to finish and verify it.',
  };
}

/** Judges the changed hosts afresh, and gives those that need another round. */
async function lookAgain(
  invocation: Invocation,
  session: OpenSession,
  engine: Engine,
  all: PlannedJoin[],
  changed: PlannedJoin[],
  isLastRound: boolean,
): Promise<PlannedJoin[]> {
  const [first, ...others] = all;
  if (!first || changed.length === 0) return [];
  await session.refreshNodes();
  for (const join of changed) join.state = assessStanding(join.spec, join.facts, session.cluster).state;
  const assessments = await assessHosts(session, await contextOf(session, engine, [first, ...others]), changed);
  return changed.filter((join) => {
    const host = reportOn(invocation, join.spec.name);
    const judgement = judgementOf(invocation, session, [...(assessments.get(host.name) ?? []), join.engineAssessment]);
    const isNew = ({ id, step }: Action): boolean =>
      followUpKinds.includes(step.kind) && !host.actions.some((action) => action.id === id);
    const goesOn = !isLastRound && !judgement.blocked && judgement.actions.length > 0 && judgement.actions.every(isNew);
    host.findings = afterFixing(host.findings, judgement.findings, () => !goesOn);
    host.skipped = judgement.skipped;
    host.state = join.state;
    join.actions = goesOn ? judgement.actions : [];
    const beforeJoin = host.actions.findIndex(({ status }) => status === 'planned');
    host.actions.splice(
      beforeJoin,
      0,
      ...join.actions.map(({ id, summary, items }) => ({ id, summary, items, status: 'planned' as const })),
    );
    const isIn = join.state === 'member' || join.state === 'held';
    if (isIn) host.findings.push(withoutFix(joinedMeanwhile(host.name)));
    if (host.findings.some(({ severity, fix }) => severity === 'error' && fix === 'failed')) host.outcome = 'failed';
    else if (judgement.blocked || isIn) host.outcome = 'blocked';
    return goesOn;
  });
}

/** Cleans and fixes, believing only a fresh look at the facts. Gives the hosts that are ready to join. */
export async function prepare(
  invocation: Invocation,
  session: OpenSession,
  engine: Engine,
  joins: PlannedJoin[],
  progress: Progress,
): Promise<PlannedJoin[]> {
  const isWell = ({ spec }: PlannedJoin): boolean => reportOn(invocation, spec.name).outcome === 'ok';
  const change = async (hosts: PlannedJoin[], work: (join: PlannedJoin) => Promise<void>): Promise<PlannedJoin[]> => {
    await mapBounded(hosts, (join) =>
      attemptOn(invocation, reportOn(invocation, join.spec.name), async () => {
        join.isBegun = true;
        await work(join);
        join.facts = await session.facts(join.spec.name, { fresh: true });
      }),
    );
    return hosts.filter(isWell);
  };

  let pending = joins.filter(({ actions }) => actions.length > 0);
  for (let round = 1; pending.length > 0; round++) {
    const changed = await change(pending, (join) => applyActions(invocation, session, join, progress));
    progress('checking that the fixes hold');
    pending = await lookAgain(invocation, session, engine, joins, changed, round === mostRounds);
  }
  if (session.playbook.hooks['before-join'].length > 0) {
    progress('running the before-join hooks');
    // A hook may mount or start anything, so what guards the join is judged once more.
    const hooked = await change(joins.filter(isWell), ({ spec }) => runHooks(invocation, session, 'before-join', spec));
    await lookAgain(invocation, session, engine, joins, hooked, true);
  }
  return joins.filter(isWell);
}
