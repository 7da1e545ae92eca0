import type { Joiner } from '../model/engine.js';
import { withoutFix } from '../model/report.js';
import { listOf } from '../util/text.js';
import { engineSource } from './engines.js';
import { hostNames } from './host-names.js';
import { reportOn, type Command, type Invocation } from './invocation.js';
import { confirmedPlan } from './phases/confirm.js';
import { recordMembers } from './phases/members.js';
import { heldIn, makePlan, type EngineSource, type Plan } from './phases/plan.js';
import { openSession, type OpenSession } from './session.js';
import { openWorkspace } from './workspace.js';

const namesOf = (hosts: Joiner[]): string[] => hosts.map(({ spec }) => spec.name);

function planFor(invocation: Invocation, session: OpenSession, engines: EngineSource, names: string[]): Promise<Plan> {
  return invocation.ui.phase(`Checking ${listOf(names, 4)}`, () => makePlan(invocation, session, engines, names));
}

/** The findings and the plan for these hosts, with nothing changed. */
export async function checkHosts(invocation: Invocation, session: OpenSession, names: string[]): Promise<void> {
  const plan = await planFor(invocation, session, engineSource(invocation, session), names);
  for (const name of namesOf(plan.joins)) {
    const host = reportOn(invocation, name);
    if (host.findings.some(({ severity }) => severity === 'error')) host.outcome = 'fixable';
  }
  for (const name of namesOf(heldIn(plan))) {
    const host = reportOn(invocation, name);
    host.outcome = 'fixable';
    host.findings.push(
      withoutFix({
        id: 'node-held',
        severity: 'warning',
        summary: `${name} has joined, but is still held.`,
        evidence: 'Its Node has the nodejoin/hold annotation.',
        remedy: `Run "nodejoin add ${name}" to finish and verify it.`,
      }),
    );
  }
}

/** The whole job. `isAgreed` stands in for --yes. */
export async function addHosts(
  invocation: Invocation,
  session: OpenSession,
  names: string[],
  isAgreed?: boolean,
): Promise<void> {
  const engines = engineSource(invocation, session);
  const plan = await confirmedPlan(invocation, session, () => planFor(invocation, session, engines, names), isAgreed);
  await (await import('./phases/apply.js')).applyPlan(invocation, session, engines, plan);
}

async function open(invocation: Invocation, words: string[]): Promise<[OpenSession, string[]]> {
  const names = hostNames(words, invocation.options);
  const workspace = await openWorkspace(invocation.options);
  if (workspace.playbook.verify.jobs.length > 0)
    await (await import('../verify/index.js')).checkSmokeJobs(workspace.playbook);
  return [await openSession(invocation, workspace, names), names];
}

export const check: Command = async (invocation, words) => {
  invocation.report.command = 'check';
  await checkHosts(invocation, ...(await open(invocation, words)));
};

export const add: Command = async (invocation, words) => {
  if (invocation.options.check) return check(invocation, words);
  const [session, names] = await open(invocation, words);
  await addHosts(invocation, session, names);
  await recordMembers(invocation, session, names);
};
