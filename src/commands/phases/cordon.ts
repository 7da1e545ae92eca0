import { cordon } from '../../cluster/hold.js';
import { withoutFix } from '../../model/report.js';
import { cordonWithheld, planCordons, type FailedNode } from '../../plan/cordons.js';
import { mapBounded } from '../../util/concurrency.js';
import { listOf } from '../../util/text.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { attemptOn, mark } from './record.js';

async function agrees({ options, ui }: Invocation, names: string[]): Promise<boolean> {
  if (options.yes) return true;
  const answer = await ui.ask?.(`Cordon ${listOf(names)}, over half of the workers? [y/N] `, { secret: false });
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}

/** `verify --cordon`, once every node has been examined: one node's fault shows in its peers' probes too. */
export async function cordonFaulty(invocation: Invocation, session: OpenSession, failed: FailedNode[]): Promise<void> {
  const inService = failed.filter(({ name }) => session.node(name)?.unschedulable === false);
  const plan = planCordons(session.cluster.nodes, inService);
  if (plan.needsYes && !(await agrees(invocation, plan.cordon))) {
    const evidence = `Cordoning ${listOf(plan.cordon)} would take over half of the workers out of service.`;
    for (const name of plan.cordon) plan.withheld.set(name, cordonWithheld(name, evidence, 'Run this with --yes.'));
  }
  session.run.stop.throwIfAborted();
  await mapBounded(inService, async ({ name }) => {
    const host = reportOn(invocation, name);
    const reason = plan.withheld.get(name);
    if (reason) return void host.findings.push(withoutFix(reason));
    await attemptOn(invocation, host, async () => {
      await cordon(session.api, name);
      mark(host, 'cordon', 'done', 'Cordoned the Node; "kubectl uncordon" undoes that');
    });
  });
}
