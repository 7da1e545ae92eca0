import { deleteDeadNode } from '../cluster/inherited-marks.js';
import { installNeededFirst, installPackages } from '../host/packages/install.js';
import { installRuntime } from '../host/runtime/install.js';
import { cleanUp } from '../leftovers/clean-up.js';
import type { Joiner } from '../model/engine.js';
import { NodejoinError } from '../model/errors.js';
import { need } from '../model/fact.js';
import type { Action } from '../model/plan.js';
import type { Progress, Session } from '../model/session.js';
import { runFix } from '../rules/fixes/run.js';

/** Carries out one action of a plan. Gives a note for the report, such as where a backup went. */
export async function applyAction(
  session: Session,
  host: Joiner,
  { summary, step }: Action,
  progress: Progress,
): Promise<string | void> {
  const { run, playbook } = session;
  if (step.kind === 'delete-node') return deleteDeadNode(session.api, step);
  const shell = await session.shell(host.spec.name);
  switch (step.kind) {
    case 'script':
      return runFix(shell, run, summary.charAt(0).toLowerCase() + summary.slice(1), step);
    case 'packages': {
      const system = need(host.facts.system);
      if (!system.packageManager) {
        throw new NodejoinError(`${host.spec.name} has no apt, dnf or yum.`, {
          code: 'package-install-failed',
          remedy: `Install ${step.names.join(', ')} by other means.`,
        });
      }
      const target = { shell, manager: system.packageManager, progress, stop: run.stop };
      return installNeededFirst((names) => installPackages(target, system, names, playbook.packageFolder), step);
    }
    case 'runtime':
      return installRuntime(session, host, host.reference, step, progress);
    case 'clean':
      return cleanUp(session, host.spec, step.leftovers);
  }
}
