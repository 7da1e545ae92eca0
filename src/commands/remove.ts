import { messageOf } from '../model/errors.js';
import { parseDuration } from '../settings/values.js';
import { listOf } from '../util/text.js';
import { hostNames } from './host-names.js';
import { note, reportOn, type Command, type Invocation } from './invocation.js';
import { confirmedPlan } from './phases/confirm.js';
import { leaveOut, planRemovals, type Removal } from './phases/plan-removal.js';
import { attemptOn } from './phases/record.js';
import { cordonLeaver, removeHost, uncordonLeaver } from './phases/remove-host.js';
import { openSession, type OpenSession } from './session.js';
import { openWorkspace } from './workspace.js';

/** One at a time, so that evicted pods find their new homes before the next node goes. Stops at the first failure. */
async function removeInTurn(
  invocation: Invocation,
  session: OpenSession,
  plan: Removal[],
  timeoutMs: number,
): Promise<void> {
  const hosts = plan.map(({ name }) => reportOn(invocation, name));
  // All first, so that no pod is evicted onto a node that is about to go.
  for (const host of hosts) await cordonLeaver(session, host);
  for (const [turn, removal] of plan.entries()) {
    const host = reportOn(invocation, removal.name);
    await invocation.ui.phase(`Removing ${host.name}`, (progress) =>
      attemptOn(invocation, host, () => removeHost(invocation, session, removal, timeoutMs, progress)),
    );
    if (host.outcome === 'ok') continue;
    for (const later of hosts.slice(turn + 1)) leaveOut(later, [host.name]);
    return;
  }
}

export const remove: Command = async (invocation, words) => {
  const { options, ui } = invocation;
  const names = hostNames(words, options);
  const timeoutMs = parseDuration(options.timeout ?? '5m');
  const session = await openSession(invocation, await openWorkspace(options), names);
  const makePlan = (): Promise<Removal[]> =>
    ui.phase(`Checking ${listOf(names, 4)}`, () => planRemovals(invocation, session, names));
  if (options.check) return void (await makePlan());

  const plan = await confirmedPlan(invocation, session, makePlan);
  try {
    await removeInTurn(invocation, session, plan, timeoutMs);
  } finally {
    for (const { name } of plan) {
      await uncordonLeaver(session, reportOn(invocation, name)).catch((error: unknown) =>
        note(invocation, `${name} is still cordoned; "kubectl uncordon ${name}" undoes that. ${messageOf(error)}`),
      );
    }
  }
};
