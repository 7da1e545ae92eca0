import type { Action } from '../model/plan.js';
import { hostInUse } from '../rules/host/in-use.js';
import { judge } from '../rules/rule.js';
import { mapBounded } from '../util/concurrency.js';
import { listOf } from '../util/text.js';
import { hostNames } from './host-names.js';
import { reportOn, type Command, type Invocation } from './invocation.js';
import { cleanHost, judgeCleaning } from './phases/clean-host.js';
import { confirmedPlan } from './phases/confirm.js';
import { judgementOf } from './phases/judge.js';
import { observeHosts, referenceFor, type Observed } from './phases/observe.js';
import { showJudgement } from './phases/plan-joins.js';
import { attemptOn } from './phases/record.js';
import { openSession, type OpenSession } from './session.js';
import { openWorkspace } from './workspace.js';

type Cleaning = ReturnType<typeof judgeCleaning>;

/** What looks like a leftover on a machine with a job of its own, such as an admin's kubeconfig, may be in use. */
async function unlessInUse(
  invocation: Invocation,
  session: OpenSession,
  observed: Observed,
  cleaning: Cleaning,
): Promise<Cleaning> {
  if (cleaning.actions.length === 0) return cleaning;
  // A cluster with no Ready node is no reason to leave a host dirty.
  const reference = await referenceFor(session, undefined).catch(() => undefined);
  const inUse = judgementOf(invocation, session, [
    reference
      ? judge([hostInUse], { host: { ...observed, state: cleaning.state }, reference })
      : { problems: [], skipped: [{ id: 'host-in-use', reason: 'no node could be read to compare it with' }] },
  ]);
  const findings = [...inUse.findings, ...cleaning.findings];
  return inUse.blocked
    ? { ...cleaning, ...inUse }
    : { ...cleaning, findings, skipped: [...inUse.skipped, ...cleaning.skipped] };
}

export const clean: Command = async (invocation, words) => {
  const { options, ui } = invocation;
  const names = hostNames(words, options);
  const session = await openSession(invocation, await openWorkspace(options), names);

  async function planHost(observed: Observed): Promise<[Observed, Action[]][]> {
    const host = reportOn(invocation, observed.spec.name);
    const judgement = await unlessInUse(invocation, session, observed, judgeCleaning(invocation, session, observed));
    showJudgement(host, { ...judgement, blocked: judgement.blocked && judgement.actions.length === 0 });
    host.state = judgement.state;
    if (judgement.actions.length === 0) return [];
    if (options.check) host.outcome = judgement.blocked ? 'blocked' : 'fixable';
    return [[observed, judgement.actions]];
  }
  const makePlan = (): Promise<[Observed, Action[]][]> =>
    ui.phase(`Checking ${listOf(names, 4)}`, async () =>
      (await mapBounded(await observeHosts(invocation, session, names), planHost)).flat(),
    );
  if (options.check) return void (await makePlan());

  const plan = await confirmedPlan(invocation, session, makePlan);
  if (plan.length === 0) return;
  await ui.phase('Cleaning', () =>
    mapBounded(plan, ([observed, actions]) =>
      attemptOn(invocation, reportOn(invocation, observed.spec.name), () =>
        cleanHost(invocation, session, observed, actions),
      ),
    ),
  );
};
