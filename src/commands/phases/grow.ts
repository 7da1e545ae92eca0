import type { Pod } from 'kubernetes-types/core/v1.js';
import { batchSize, heldNames, type Decision } from '../../expansion/decide.js';
import { reasonToJoin, shortageOf } from '../../expansion/shortage.js';
import { updateState, withFailure, withNodes, type ExpansionState } from '../../expansion/state.js';
import { isOpen } from '../../expansion/windows.js';
import { hasCode, explained } from '../../model/errors.js';
import { known } from '../../model/fact.js';
import { withoutFix, type HostReport } from '../../model/report.js';
import type { Inventory } from '../../model/settings.js';
import { note, reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';

/** One run of `expand`. */
export interface Growth {
  session: OpenSession;
  inventory: Inventory;
  /** The latest that was read. */
  state?: ExpansionState;
}

const hasClusterError = ({ report }: Invocation): boolean =>
  report.outcome === 'failed' || report.findings.some(({ severity }) => severity === 'error');

function mayGoOn(invocation: Invocation, { session, inventory }: Growth): boolean {
  session.run.stop.throwIfAborted();
  if (hasClusterError(invocation) || heldNames(session.cluster.nodes).length > 0) return false;
  if (isOpen(inventory.expansion.windows, new Date())) return true;
  note(invocation, 'The maintenance window has closed.');
  return false;
}

/** Whether the engine ran for it. Such a host counts toward the run's limit, however it ended. */
const wasAttempted = ({ actions }: HostReport): boolean =>
  actions.some(({ id, status }) => id === 'join' && status !== 'planned');

// Bad input that is about one host. Nobody is there to mend it, so it must not keep the other hosts out.
const hostInputCodes = ['secret-missing', 'config-clash', 'not-a-worker', 'ssh-config-invalid'];

async function addEach(invocation: Invocation, session: OpenSession, names: string[]): Promise<void> {
  try {
    await (await import('../add.js')).addHosts(invocation, session, names, true);
  } catch (error) {
    if (!hasCode(error, ...hostInputCodes)) throw error;
    const { code: id, message: summary, evidence = '', remedy } = explained(error);
    for (const name of names) {
      if (names.length > 1) await addEach(invocation, session, [name]);
      else {
        const findings = [withoutFix({ id, severity: 'error', summary, evidence, remedy })];
        Object.assign(reportOn(invocation, name), { outcome: 'blocked', findings, actions: [] });
      }
    }
  }
}

async function addBatch(invocation: Invocation, growth: Growth, names: string[]): Promise<HostReport[]> {
  const { session } = growth;
  await addEach(invocation, session, names);
  session.run.stop.throwIfAborted();
  const hosts = names.map((name) => reportOn(invocation, name));
  // A fault of the cluster is not the host's, and must not delay it once that is mended.
  const failed = hosts.filter(
    (host) => !session.node(host.name)?.registered && (wasAttempted(host) || !hasClusterError(invocation)),
  );
  growth.state = await updateState(session.api, (before) =>
    failed.reduce(
      (state, { name, findings, state: hostState }) =>
        withFailure(state, name, findings.find(({ severity }) => severity === 'error')?.id ?? hostState, new Date()),
      withNodes(before, session.cluster.nodes),
    ),
  );
  return hosts;
}

/** A canary, then batches. Gives the number of hosts that the engine ran for. */
export async function addDue(invocation: Invocation, growth: Growth, { due, room }: Decision): Promise<number> {
  const queue = [...due];
  let [attempted, oneVerified] = [0, false];
  while (queue.length > 0 && attempted < room && mayGoOn(invocation, growth)) {
    const names = queue.splice(0, batchSize(growth.inventory.expansion, room - attempted, oneVerified));
    const hosts = (await addBatch(invocation, growth, names)).filter(wasAttempted);
    attempted += hosts.length;
    oneVerified ||= hosts.some(({ outcome }) => outcome === 'ok');
  }
  return attempted;
}

/** Yields each spare that would relieve the cluster, and ends with the reason why there is no other. */
export async function* wantedSpares(
  { session, inventory }: Growth,
  { spares, room, limit }: Decision,
): AsyncGenerator<{ name: string; why: string }, string | undefined> {
  if (spares.length === 0) return undefined;
  if (room === 0) return `${limit} leaves no room for a spare`;
  const fieldSelector = 'status.phase!=Succeeded,status.phase!=Failed';
  const pods = await session.api.list<Pod>('/api/v1/pods', { fieldSelector });
  const shortage = shortageOf(session.cluster.nodes, pods, inventory.expansion.spares, new Date());
  if (!shortage.crowded && shortage.starved.length === 0) return 'the cluster has room';
  const { playbook } = session;
  for (const { name, labels, taints } of spares) {
    const spare = { name, labels: { ...playbook.labels, ...labels }, taints: [...playbook.taints, ...taints] };
    if (!reasonToJoin(shortage, spare)) continue;
    // One that cannot be reached is tried all the same, so that it is reported and then backs off.
    const facts = await session.facts(name, { only: ['system'] }).catch(() => undefined);
    const reason = reasonToJoin(shortage, { ...spare, system: facts && known(facts.system) });
    if (reason) yield { name, why: `The spare ${name} is needed: ${reason}.` };
  }
  return 'the cluster is short, but no spare would help';
}

/** Joins at most one spare. */
export async function addSpare(invocation: Invocation, growth: Growth, decision: Decision): Promise<void> {
  const { session } = growth;
  const earlier = growth.state?.lastSpareAt;
  const startCoolDown = async (lastSpareAt: string | undefined): Promise<void> => {
    growth.state = await updateState(session.api, (state) => ({ ...state, lastSpareAt }));
  };
  for await (const { name, why } of wantedSpares(growth, decision)) {
    if (!mayGoOn(invocation, growth)) return;
    note(invocation, why);
    // Before the join as well as after it, so that a run that is killed cannot let a second spare in.
    await startCoolDown(new Date().toISOString());
    const hosts = await addBatch(invocation, growth, [name]);
    const joined = session.node(name)?.registered;
    await startCoolDown(joined ? new Date().toISOString() : earlier);
    if (joined || hosts.some(wasAttempted)) return;
  }
}
