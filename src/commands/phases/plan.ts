import { untilRegistered } from '../../cluster/nodes.js';
import { configDiff } from '../../kubekey-config/index.js';
import type { Engine, Joiner } from '../../model/engine.js';
import { invalidInput } from '../../model/errors.js';
import { known } from '../../model/fact.js';
import { controlPlaneFacts } from '../../model/facts.js';
import { withoutFix } from '../../model/report.js';
import type { EngineName } from '../../model/settings.js';
import { nodeCordoned } from '../../plan/release.js';
import { assessStanding } from '../../plan/standing.js';
import { groupBy } from '../../util/collections.js';
import { mapBounded } from '../../util/concurrency.js';
import { listOf } from '../../util/text.js';
import { note, reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { editedConfig } from './config-edit.js';
import { playbookOf } from './held-playbook.js';
import { plannedHooks } from './hooks.js';
import { judgementOf } from './judge.js';
import { observeHosts, referenceFor, type Observed } from './observe.js';
import {
  forgetForeseen,
  planJoins,
  planned,
  plannedHold,
  planReruns,
  showJudgement,
  withInheritance,
  type PlannedJoin,
} from './plan-joins.js';

export type EngineSource = (name?: EngineName) => Promise<Engine>;

/** What `add` will do. Blocked hosts are in the report only. */
export interface Plan {
  joins: PlannedJoin[];
  /** Held Nodes, for which that engine has to run again. */
  reruns: Map<Engine, Joiner[]>;
  /** Held Nodes whose engine has done its work. */
  held: Joiner[];
  members: Joiner[];
}

const registrationMs = 15_000;

/** Every held Node of the plan. */
export function heldIn({ reruns, held }: Plan): Joiner[] {
  return [...[...reruns.values()].flat(), ...held];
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

/** A kubelet goes on joining after its run was cut off. A plan made in the middle of that would be out of date at once. */
async function onceAtRest(session: OpenSession, observed: Observed): Promise<Observed> {
  const { spec, facts } = observed;
  const { credentials, kubeletRunning } = known(facts.membership) ?? {};
  if (!credentials || !kubeletRunning) return observed;
  if (assessStanding(spec, facts, session.cluster).state !== 'half-joined') return observed;
  await untilRegistered(session.api, spec.name, registrationMs, session.run.stop);
  await session.refreshNodes();
  return { spec, facts: await session.facts(spec.name, { fresh: true }) };
}

/** Finishing takes the engine that began the join, so a missing kk shows here, before anything is changed. */
async function engineToRerun(session: OpenSession, engines: EngineSource, name: string): Promise<Engine | undefined> {
  const { hold, unschedulable } = session.node(name) ?? {};
  if (hold !== 'taint-only' && (typeof hold !== 'object' || hold.stage !== 'joining')) return undefined;
  const engine = await engines(hold === 'taint-only' ? undefined : hold.engine);
  // Whoever uncordons a held Node overrules the hold.
  const isDue = hold === 'taint-only' || (!hold.engineDone && unschedulable);
  return isDue && engine.worksAfterRegistration ? engine : undefined;
}

async function planHeld(
  invocation: Invocation,
  session: OpenSession,
  engines: EngineSource,
  hosts: Joiner[],
): Promise<Pick<Plan, 'reruns' | 'held'>> {
  const sorted = await mapBounded(hosts, async (host) => {
    const { name } = host.spec;
    const joiner = await withInheritance(session, host);
    if (session.node(name)?.hold === 'taint-only') reportOn(invocation, name).actions.push(plannedHold(joiner));
    return { joiner, engine: await engineToRerun(session, engines, name) };
  });
  const plan: Pick<Plan, 'reruns' | 'held'> = { reruns: new Map(), held: [] };
  for (const [engine, group] of groupBy(sorted, ({ engine }) => engine)) {
    const joiners = group.map(({ joiner }) => joiner);
    if (engine) plan.reruns.set(engine, await planReruns(invocation, session, engine, joiners));
    else plan.held = joiners;
  }
  for (const { spec } of plan.held)
    reportOn(invocation, spec.name).actions.push(planned('join', 'Finish the join that an earlier run began'));
  return plan;
}

async function planRest(invocation: Invocation, session: OpenSession, plan: Plan): Promise<void> {
  const { config } = session;
  const onTheirWay = [...plan.joins, ...heldIn(plan)];
  const edit = editedConfig(session, [...onTheirWay, ...plan.members]);
  invocation.report.configDiff = config && edit ? configDiff(config, edit.config) : undefined;
  for (const name of edit?.names ?? [])
    reportOn(invocation, name).actions.push(planned('edit-config', `Add it to ${config?.path}`));
  for (const { spec, state } of onTheirWay) {
    const playbook = state === 'held' ? await playbookOf(invocation, session, spec.name) : session.playbook;
    reportOn(invocation, spec.name).actions.push(
      ...plannedHooks(playbook, 'after-join'),
      planned('release', 'Prove DNS and the network from a pod, then release the Node'),
      ...plannedHooks(playbook, 'after-release'),
    );
  }
  for (const { spec } of plan.members) {
    const [host, node] = [reportOn(invocation, spec.name), session.node(spec.name)];
    if (node?.unschedulable) host.findings.push(withoutFix(nodeCordoned(spec.name)));
    if (node?.afterRelease)
      host.actions.push(...plannedHooks(await playbookOf(invocation, session, spec.name), 'after-release'));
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

  const groups: Record<'new' | 'held' | 'member', Joiner[]> = { new: [], held: [], member: [] };
  const seen = await observeHosts(invocation, session, names);
  for (const observed of await mapBounded(seen, (host) => onceAtRest(session, host))) {
    const host = reportOn(invocation, observed.spec.name);
    const standing = assessStanding(observed.spec, observed.facts, session.cluster);
    host.state = standing.state;
    const group = host.state === 'member' || host.state === 'held' ? host.state : 'new';
    if (group !== 'new' || host.state === 'foreign') showJudgement(host, judgementOf(invocation, session, [standing]));
    else refuseOtherRoles(session, host.name);
    if (host.outcome !== 'blocked') groups[group].push(await withReference(invocation, session, observed));
  }
  forgetForeseen(invocation);
  const [first, ...others] = groups.new;
  const plan: Plan = {
    joins: first ? await planJoins(invocation, session, await engines(), [first, ...others]) : [],
    ...(await planHeld(invocation, session, engines, groups.held)),
    members: groups.member,
  };
  if (plan.members.length > 0 && (invocation.options.label ?? invocation.options.taint)) {
    note(invocation, '--label and --taint are not applied to a node that is already a member; use kubectl for that.');
  }
  await planRest(invocation, session, plan);
  return plan;
}
