import type { Action } from '../model/plan.js';
import { mapBounded } from '../util/concurrency.js';
import { listOf } from '../util/text.js';
import { hostNames } from './host-names.js';
import { reportOn, type Command } from './invocation.js';
import { cleanHost, judgeCleaning } from './phases/clean-host.js';
import { confirmedPlan } from './phases/confirm.js';
import { observeHosts, type Observed } from './phases/observe.js';
import { showJudgement } from './phases/plan-joins.js';
import { attemptOn } from './phases/record.js';
import { openSession } from './session.js';
import { openWorkspace } from './workspace.js';

export const clean: Command = async (invocation, words) => {
  const { options, ui } = invocation;
  const names = hostNames(words, options);
  const session = await openSession(invocation, await openWorkspace(options), names);

  const makePlan = (): Promise<[Observed, Action[]][]> =>
    ui.phase(`Checking ${listOf(names, 4)}`, async () =>
      (await observeHosts(invocation, session, names)).flatMap((observed): [Observed, Action[]][] => {
        const host = reportOn(invocation, observed.spec.name);
        const judgement = judgeCleaning(invocation, session, observed);
        showJudgement(host, { ...judgement, blocked: judgement.blocked && judgement.actions.length === 0 });
        host.state = judgement.state;
        if (judgement.actions.length === 0) return [];
        if (options.check) host.outcome = judgement.blocked ? 'blocked' : 'fixable';
        return [[observed, judgement.actions]];
      }),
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
