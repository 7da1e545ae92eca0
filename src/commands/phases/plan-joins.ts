// The part of the plan that an engine has a say in.
import { heldTaint, keptOffBy } from '../../cluster/hold-marks.js';
import { readInheritedMarks } from '../../cluster/inherited-marks.js';
import { describeMarks, mergedMarks } from '../../cluster/operator-marks.js';
import type { Engine, EngineCheck, Joiner } from '../../model/engine.js';
import type { Action } from '../../model/plan.js';
import type { Assessment } from '../../model/problem.js';
import type { ActionRecord, Finding, HostReport } from '../../model/report.js';
import { judgeCluster } from '../../rules/index.js';
import { mapBounded } from '../../util/concurrency.js';
import { listOf } from '../../util/text.js';
import { note, reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { plannedHooks } from './hooks.js';
import { assessHosts, contextOf, judgementOf, type Judgement } from './judge.js';

export interface PlannedJoin extends Joiner {
  actions: Action[];
  /** The engine's own problems, which hold for the whole run. */
  engineAssessment: Assessment | undefined;
}

/** The findings about the cluster that came from planning. */
const foreseen = new WeakSet<Finding>();

export function planned(id: string, summary: string, items?: string[]): ActionRecord {
  return { id, status: 'planned', summary, items: items?.length ? items : undefined };
}

export function showJudgement(host: HostReport, { findings, skipped, actions, blocked }: Judgement): void {
  host.findings = findings;
  host.skipped = skipped;
  host.actions = blocked ? [] : actions.map(({ id, summary, items }) => planned(id, summary, items));
  host.outcome = blocked ? 'blocked' : 'ok';
}

/** A new look replaces an earlier one, but not what an earlier batch of the same run did to the cluster. */
export function forgetForeseen({ report }: Invocation): void {
  report.findings = report.findings.filter((finding) => !foreseen.has(finding));
  report.skipped = [];
}

/** Gives whether the cluster, the config or the bastion blocks every host. */
function showCluster(invocation: Invocation, session: OpenSession, check: EngineCheck, rules?: Assessment): boolean {
  const { findings, skipped, blocked } = judgementOf(invocation, session, [rules, check.cluster]);
  const { report } = invocation;
  const isNew = ({ summary }: Finding): boolean => !report.findings.some((shown) => shown.summary === summary);
  report.findings.push(...findings.filter(isNew));
  report.skipped.push(...skipped);
  for (const finding of findings) foreseen.add(finding);
  for (const effect of check.effects) note(invocation, effect);
  return blocked;
}

function noteWeakHold(invocation: Invocation, { cluster }: OpenSession): void {
  const intolerant = keptOffBy(heldTaint, cluster.daemonSets).map(({ name }) => name);
  if (intolerant.length === 0) return;
  note(
    invocation,
    `${listOf(intolerant)} would not tolerate the taint ${heldTaint.key}, so new nodes are only cordoned: DaemonSets' pods can land on them while they are held.`,
  );
}

/** Adds the labels and taints of a dead Node that this plan deletes, or that an earlier run did. */
export async function withInheritance(session: OpenSession, joiner: Joiner, actions: Action[] = []): Promise<Joiner> {
  const [bequeathed] = actions.flatMap(({ step }) => (step.kind === 'delete-node' && step.heir?.marks) || []);
  const inherited = bequeathed ?? (await readInheritedMarks(session.api, joiner.spec.name));
  if (!inherited) return joiner;
  return { ...joiner, inherits: true, spec: { ...joiner.spec, ...mergedMarks(inherited, joiner.spec) } };
}

export function plannedHold({ spec }: Joiner): ActionRecord {
  return planned('hold', 'Hold the Node, so that no workload lands on it', describeMarks(spec));
}

async function withEnginesWork(host: HostReport, engine: Engine, joiner: Joiner, summary: string): Promise<Joiner> {
  const work = await engine.workOn(joiner);
  // A fix may come first, and leave the engine nothing to do.
  const changes = work.changes.filter(({ id }) => !host.actions.some((action) => action.id === id));
  host.actions.push(...changes.map(({ id, summary }) => planned(id, summary)), planned('join', summary, work.items));
  return { ...joiner, changes };
}

/** For hosts that are not Nodes yet. Gives those that are not blocked. */
export async function planJoins(
  invocation: Invocation,
  session: OpenSession,
  engine: Engine,
  batch: [Joiner, ...Joiner[]],
): Promise<PlannedJoin[]> {
  const context = await contextOf(session, engine, batch);
  const [assessments, check] = await Promise.all([assessHosts(session, context, batch), engine.check(batch)]);
  const allBlocked = showCluster(invocation, session, check, judgeCluster(context));
  noteWeakHold(invocation, session);

  const joins = await mapBounded(batch, async (observed): Promise<PlannedJoin[]> => {
    const host = reportOn(invocation, observed.spec.name);
    const engineAssessment = check.hosts.get(host.name);
    const judgement = judgementOf(invocation, session, [...(assessments.get(host.name) ?? []), engineAssessment]);
    showJudgement(host, { ...judgement, blocked: judgement.blocked || allBlocked });
    if (host.outcome === 'blocked') return [];
    const heir = await withInheritance(session, observed, judgement.actions);
    host.actions.push(...plannedHooks(session.playbook, 'before-join'), plannedHold(heir));
    const joiner = await withEnginesWork(host, engine, heir, `Join with ${engine.traits.label}`);
    return [{ ...joiner, actions: judgement.actions, engineAssessment }];
  });
  return joins.flat();
}

/** For held Nodes whose engine did not get to its end: it runs again, so it is checked again. */
export async function planReruns(
  invocation: Invocation,
  session: OpenSession,
  engine: Engine,
  held: Joiner[],
): Promise<Joiner[]> {
  const check = await engine.check(held);
  const allBlocked = showCluster(invocation, session, check);
  const reruns = await mapBounded(held, async (joiner): Promise<Joiner[]> => {
    const host = reportOn(invocation, joiner.spec.name);
    const { findings, blocked } = judgementOf(invocation, session, [check.hosts.get(host.name)]);
    host.findings.push(...findings);
    if (blocked || allBlocked) {
      Object.assign(host, { outcome: 'blocked', actions: [] });
      return [];
    }
    const summary = `Run ${engine.traits.label} again, to finish the join that an earlier run began`;
    return [await withEnginesWork(host, engine, joiner, summary)];
  });
  return reruns.flat();
}
