import { isHeldInFull } from '../../cluster/hold-marks.js';
import { markEngineDone, markJoined } from '../../cluster/hold.js';
import { forgetInheritedMarks } from '../../cluster/inherited-marks.js';
import { freeKubelet } from '../../engines/kubelet-hold.js';
import type { Engine, Joiner, JoinResult } from '../../model/engine.js';
import { explained, NodejoinError } from '../../model/errors.js';
import type { Problem } from '../../model/problem.js';
import { withoutFix } from '../../model/report.js';
import type { Progress } from '../../model/session.js';
import { groupBy } from '../../util/collections.js';
import { mapBounded } from '../../util/concurrency.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { playbookOf } from './held-playbook.js';
import { holdAgain, marksFor, takeBack } from './hold.js';
import { runHooks } from './hooks.js';
import type { EngineSource } from './plan.js';
import { attemptEach, attemptOn, mark, perform, recordFailure } from './record.js';

function reportProblems({ report }: Invocation, problems: Problem[]): void {
  report.findings.push(...problems.map(withoutFix));
  if (problems.some(({ severity }) => severity === 'error')) report.outcome = 'failed';
}

function failJoin(invocation: Invocation, name: string, cause: unknown): void {
  const host = reportOn(invocation, name);
  mark(host, 'join', 'failed');
  recordFailure(invocation, host, cause);
  host.outcome = 'failed';
}

async function undoJoin(invocation: Invocation, session: OpenSession, name: string, cause: unknown): Promise<void> {
  const host = reportOn(invocation, name);
  failJoin(invocation, name, cause);
  await attemptOn(invocation, host, async () => {
    await takeBack(session, name);
    await freeKubelet(await session.shell(name));
    mark(host, 'hold', 'undone', 'Stopped the kubelet and deleted its Node');
    host.state = 'fresh';
  });
}

/** The host says which of them were made: an engine that fails may have got that far, or not. */
async function recordChanges(invocation: Invocation, session: OpenSession, joiner: Joiner): Promise<void> {
  const { spec, changes = [] } = joiner;
  if (changes.length === 0) return;
  const now = await session.facts(spec.name, { fresh: true, only: ['system', 'units'] }).catch(() => undefined);
  for (const change of changes) if (now && change.isMade(now)) mark(reportOn(invocation, spec.name), change.id, 'done');
}

/** Runs the engine, and gives the hosts that are now registered, held Nodes. The others' attempts are undone. */
export async function joinHosts(
  invocation: Invocation,
  session: OpenSession,
  engine: Engine,
  hosts: Joiner[],
  progress: Progress,
): Promise<Joiner[]> {
  let stopped: NodejoinError | undefined;
  const { failures, unfinished, problems } = await engine.join(hosts, progress).catch((thrown): JoinResult => {
    // Placeholders exist by now, so whatever it was, it is a failed step.
    const { message, code, remedy, evidence, cause } = explained(thrown);
    stopped = new NodejoinError(message, { code, remedy, evidence, cause });
    return { failures: new Map(), unfinished: new Map(), problems: [] };
  });
  reportProblems(invocation, problems);
  await session.refreshNodes();

  const registered = hosts.filter(({ spec }) => session.node(spec.name)?.registered);
  const held = await attemptEach(invocation, registered, async (joiner) => {
    const { name } = joiner.spec;
    if (!isHeldInFull(session.node(name)))
      await holdAgain(invocation, session, name, marksFor(session, engine, joiner));
    reportOn(invocation, name).state = 'held';
  });
  // After a second Ctrl-C or a lost lock nothing more is touched; the next run finds these hosts half-joined.
  session.run.kill.throwIfAborted();
  await mapBounded(hosts, (joiner) => recordChanges(invocation, session, joiner));

  // A Node can be registered and its join still have failed: kk resets a host that fails late.
  const failed = hosts.filter((host) => !registered.includes(host) || failures.has(host.spec.name));
  await mapBounded(failed, ({ spec: { name } }) =>
    undoJoin(invocation, session, name, failures.get(name) ?? stopped ?? notRegistered(name)),
  );
  if (failed.length > 0) await session.refreshNodes();

  const joined = held.filter((host) => !failed.includes(host));
  await attemptEach(invocation, joined, async ({ spec: { name } }) => {
    const cause = unfinished.get(name) ?? stopped;
    const node = session.node(name);
    if (cause) failJoin(invocation, name, cause);
    else if (node && engine.worksAfterRegistration) session.remember(await markEngineDone(session.api, node));
  });
  return joined;
}

function notRegistered(name: string): NodejoinError {
  return new NodejoinError(`The engine finished, but no kubelet has registered as ${name}.`, {
    code: 'join-failed',
    remedy: `Read "journalctl -u kubelet" on ${name}, then run the same command again.`,
  });
}

/** The steps after registration, by the engine that began each join. Gives the hosts that are ready to be verified. */
export async function finishJoins(
  invocation: Invocation,
  session: OpenSession,
  engines: EngineSource,
  hosts: Joiner[],
): Promise<Joiner[]> {
  const finished: Joiner[] = [];
  const engineToFinish = ({ spec }: Joiner): Engine['name'] | undefined => {
    const hold = session.node(spec.name)?.hold;
    return typeof hold === 'object' && hold.stage === 'joining' ? hold.engine : undefined;
  };
  for (const [name, group] of groupBy(hosts, engineToFinish)) {
    const enginesPart =
      name && engines(name).then(async (engine) => reportProblems(invocation, await engine.finish(group)));
    const done = await attemptEach(invocation, group, async ({ spec, inherits }) => {
      await perform(reportOn(invocation, spec.name), 'join', async () => enginesPart);
      const playbook = await playbookOf(invocation, session, spec.name);
      await runHooks(invocation, { ...session, playbook }, 'after-join', spec);
      const node = session.node(spec.name);
      const joined = node && (await markJoined(session.api, node, spec));
      // A probe on a host whose Node has gone would tie its bridge to a range that the next Node will not get.
      if (!joined) return session.refreshNodes();
      session.remember(joined);
      if (inherits) await forgetInheritedMarks(session.api, spec.name);
    });
    finished.push(...done);
  }
  return finished;
}
