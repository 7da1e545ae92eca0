import { rm } from 'node:fs/promises';
import { assertConfigWritable, writeBackup } from '../../kubekey-config/file.js';
import { invalidInput, messageOf, NodejoinError } from '../../model/errors.js';
import type { KubeKeyConfig } from '../../model/kubekey.js';
import type { Report } from '../../model/report.js';
import { listOf } from '../../util/text.js';
import type { Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';

/** How the item for a pod that a drain moves begins. */
export const eviction = 'evict ';

/** Every change that the report lists, in a form that can be compared. */
function changesIn({ hosts }: Report): string[] {
  return hosts.flatMap(({ name, actions }) =>
    actions.flatMap(({ summary, items = [] }) => {
      // Pods come and go while the operator reads. What is lost with one is an item of its own.
      const changes = items.filter((item) => !item.startsWith(eviction));
      return (changes.length > 0 ? changes : [summary]).map((change) => `${name}: ${change}`);
    }),
  );
}

/** Better to learn now than with a node that has joined, or gone, that the edit or its backup cannot be written. */
async function assertEditable({ run }: Invocation, config: KubeKeyConfig): Promise<void> {
  await assertConfigWritable(config);
  try {
    // Room for the old text and the new.
    await writeBackup(run.file('room'), Buffer.alloc(2 * config.bytes.length));
    await rm(run.file('room'));
  } catch (error) {
    throw invalidInput(`The config's backup cannot be kept in ${run.stateFolder}: ${messageOf(error)}`, {
      code: 'config-unwritable',
      remedy: 'Make room there, or set XDG_STATE_HOME to a folder that you may write to.',
    });
  }
}

async function askToGoOn({ ui }: Invocation): Promise<void> {
  if (!ui.ask) {
    throw invalidInput('There is no terminal to ask on, so nothing was changed.', {
      code: 'confirmation-needed',
      remedy: 'Run the same command with --yes to go ahead with this plan.',
    });
  }
  if (!/^y(es)?$/i.test((await ui.ask('Go ahead? [y/N] ', { secret: false })).trim())) {
    throw invalidInput('Declined; nothing was changed.', {
      code: 'declined',
      remedy: 'Run the same command when you are ready.',
    });
  }
}

/**
 * Makes a plan, shows it and gets the operator's yes. The plan that comes back was made under the lock, and holds
 * nothing that they did not see.
 */
export async function confirmedPlan<T>(
  invocation: Invocation,
  session: OpenSession,
  makePlan: () => Promise<T>,
  isAgreed = invocation.options.yes,
): Promise<T> {
  // With nobody to wait for, one look under the lock is enough.
  if (isAgreed) await session.lock();
  const plan = await makePlan();
  const shown = changesIn(invocation.report);
  if (shown.length === 0) return plan;
  if (session.config && invocation.report.configDiff) await assertEditable(invocation, session.config);
  invocation.showPlan();
  if (isAgreed) return plan;

  await askToGoOn(invocation);
  await session.lock();
  const current = await makePlan();
  const added = changesIn(invocation.report).filter((change) => !shown.includes(change));
  if (added.length === 0) return current;
  throw new NodejoinError('The plan has grown since it was shown, so nothing was changed.', {
    code: 'plan-changed',
    outcome: 'blocked',
    evidence: `New: ${listOf(added)}`,
    remedy: 'Run the same command again to see the new plan.',
  });
}
