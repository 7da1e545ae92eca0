import { heldTaint, keptOffBy } from '../../cluster/hold-marks.js';
import { configDiff } from '../../kubekey-config/index.js';
import type { Engine, Joiner } from '../../model/engine.js';
import { invalidInput } from '../../model/errors.js';
import { known } from '../../model/fact.js';
import { controlPlaneFacts } from '../../model/facts.js';
import type { Action, Assessment } from '../../model/plan.js';
import type { ActionRecord, Finding, HostReport } from '../../model/report.js';
import type { EngineName } from '../../model/settings.js';
import { assessStanding } from '../../plan/standing.js';
import { judgeCluster } from '../../rules/index.js';
import { listOf } from '../../util/text.js';
import { note, reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { editedConfig } from './config-edit.js';
import { playbookOf } from './held-playbook.js';
import { plannedHooks } from './hooks.js';
import { assessHosts, contextOf, judgementOf, type Judgement } from './judge.js';
import { observeHosts, referenceFor, type Observed } from './observe.js';

export type EngineSource = (name?: EngineName) => Promise<Engine>;

export interface PlannedJoin extends Joiner {
  actions: Action[];
  /** The engine's own verdicts, which hold for the whole run. */
  engineAssessment: Assessment | undefined;
}

/** What `add` will do. Blocked hosts are in the report only. */
export interface Plan {
  joins: PlannedJoin[];
  held: Joiner[];
  members: Joiner[];
}

/** The findings about the cluster that came from planning. */
const foreseen = new WeakSet<Finding>();

const planned = (id: string, summary: string, items?: string[]): ActionRecord => ({
  id,
  status: 'planned',
  summary,
  items,
});

export function showJudgement(host: HostReport, { findings, skipped, actions, blocked }: Judgement): void {
  host.findings = findings;
  host.skipped = skipped;
  host.actions = blocked ? [] : actions.map(({ id, summary, items }) => planned(id, summary, items));
  host.outcome = blocked ? 'blocked' : 'ok';
}

function refuseOtherRoles({ config }: OpenSession, name: string): void {
  const entry = config?.hosts.find((host) => host.name === name);
  const roles = entry?.roles.filter((role) => role === 'control-plane' || role === 'etcd') ?? [];
  if (roles.length === 0) return;
  throw invalidInput(
    `The config lists ${name} for ${listOf(roles)}, and nodejoin adds only workers: a failed join there can cost the cluster its quorum.`,
    {
      code: 'not-a-worker',
      remedy: 'Take it out of those groups, or take an etcd snapshot and add it with kk itself.',
      file: config?.path,
      line: entry?.line,
    },
  );
}

async function withReference(invocation: Invocation, session: OpenSession, { spec, facts }: Observed): Promise<Joiner> {
  const system = known(facts.system);
  const reference = await referenceFor(session, system && { arch: system.arch, osImage: system.osName });
  const host = reportOn(invocation, spec.name);
  const why = session.playbook.reference ? 'named by the playbook' : 'the Ready node most like it';
  host.inferred?.push(`reference ${reference.node.name}: ${why}`);
  return { spec, facts, state: host.state, reference };
}

async function planJoins(
  invocation: Invocation,
  session: OpenSession,
  engine: Engine,
  batch: [Joiner, ...Joiner[]],
): Promise<PlannedJoin[]> {
  const context = await contextOf(session, engine, batch);
  const [assessments, engineCheck] = await Promise.all([assessHosts(session, context, batch), engine.check(batch)]);
  const cluster = judgementOf(invocation, session, [judgeCluster(context), engineCheck.cluster]);
  const { report } = invocation;
  // This look replaces an earlier one, but not what an earlier batch of the same run did to the cluster.
  report.findings = [...report.findings.filter((finding) => !foreseen.has(finding)), ...cluster.findings];
  report.skipped = cluster.skipped;
  for (const finding of cluster.findings) foreseen.add(finding);
  for (const effect of engineCheck.effects) note(invocation, effect);
  const intolerant = keptOffBy(heldTaint, session.cluster.daemonSets).map(({ name }) => name);
  if (intolerant.length > 0) {
    note(
      invocation,
      `${listOf(intolerant)} would not tolerate the taint ${heldTaint.key}, so new nodes are only cordoned: DaemonSets' pods can land on them while they are held.`,
    );
  }

  return batch.flatMap((joiner) => {
    const host = reportOn(invocation, joiner.spec.name);
    const engineAssessment = engineCheck.hosts.get(host.name);
    const judgement = judgementOf(invocation, session, [...(assessments.get(host.name) ?? []), engineAssessment]);
    showJudgement(host, { ...judgement, blocked: judgement.blocked || cluster.blocked });
    if (host.outcome === 'blocked') return [];
    host.actions.push(
      ...plannedHooks(session.playbook, 'before-join'),
      planned('hold', 'Hold the Node, so that no workload lands on it'),
      planned('join', `Join with ${engine.traits.label}`),
    );
    return { ...joiner, actions: judgement.actions, engineAssessment };
  });
}

async function planRest(invocation: Invocation, session: OpenSession, plan: Plan): Promise<void> {
  const { config } = session;
  const onTheirWay = [...plan.joins, ...plan.held];
  const edit = editedConfig(session, [...onTheirWay, ...plan.members]);
  invocation.report.configDiff = config && edit ? configDiff(config, edit.config) : undefined;
  for (const { spec } of plan.held)
    reportOn(invocation, spec.name).actions.push(planned('join', 'Finish the join that an earlier run began'));
  for (const name of edit?.names ?? [])
    reportOn(invocation, name).actions.push(planned('edit-config', `Add it to ${config?.path}`));
  for (const { spec } of onTheirWay) {
    const isHeld = plan.held.some((host) => host.spec === spec);
    const playbook = isHeld ? await playbookOf(invocation, session, spec.name) : session.playbook;
    reportOn(invocation, spec.name).actions.push(
      ...plannedHooks(playbook, 'after-join'),
      planned('release', 'Prove DNS and the network from a pod, then release the Node'),
      ...plannedHooks(playbook, 'after-release'),
    );
  }
}

/** Observes and judges, and writes the result into the report. It changes nothing. */
export async function makePlan(
  invocation: Invocation,
  session: OpenSession,
  engines: EngineSource,
  names: string[],
): Promise<Plan> {
  // These are nearly always needed, so they are read while the hosts are.
  const early: Promise<unknown>[] = [
    referenceFor(session, undefined),
    session.facts(session.controlPlane.name, { only: controlPlaneFacts }),
  ];
  if (names.some((name) => !session.node(name))) early.push(engines());
  void Promise.allSettled(early);

  const plan: Plan = { joins: [], held: [], members: [] };
  const batch: Joiner[] = [];
  for (const observed of await observeHosts(invocation, session, names)) {
    const host = reportOn(invocation, observed.spec.name);
    const standing = assessStanding(observed.spec, observed.facts, session.cluster);
    host.state = standing.state;
    const isIn = host.state === 'member' || host.state === 'held';
    if (isIn || host.state === 'foreign') showJudgement(host, judgementOf(invocation, session, [standing]));
    else refuseOtherRoles(session, host.name);
    if (host.outcome === 'blocked') continue;
    const group = !isIn ? batch : host.state === 'held' ? plan.held : plan.members;
    group.push(await withReference(invocation, session, observed));
  }
  const [first, ...others] = batch;
  if (first) plan.joins = await planJoins(invocation, session, await engines(), [first, ...others]);
  for (const { spec } of plan.held) {
    const hold = session.node(spec.name)?.hold;
    // Finishing takes the engine that began the join, so a missing kk shows before anything is changed.
    if (typeof hold === 'object' && hold.stage === 'joining') await engines(hold.engine);
  }
  if (plan.members.length > 0 && (invocation.options.label ?? invocation.options.taint)) {
    note(invocation, '--label and --taint are not applied to a node that is already a member; use kubectl for that.');
  }
  await planRest(invocation, session, plan);
  return plan;
}
