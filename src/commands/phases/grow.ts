import type { Pod } from 'kubernetes-types/core/v1.js';
import { batchSize, heldNames, type Agenda } from '../../expansion/agenda.js';
import { demandOf, openReliefs } from '../../expansion/reliefs.js';
import { podsFor, reasonToJoin, shortageOf } from '../../expansion/shortage.js';
import {
    readState,
    updateState,
    withFailure,
    withInterruption,
    withMembers,
    withNodes,
} from '../../expansion/state.js';
import type { ExpansionState, Relief } from '../../expansion/state.js';
import { noteUnannounced } from '../../expansion/unannounced.js';
import { isOpen } from '../../expansion/windows.js';
import type { FindingId } from '../../findings/catalogue.js';
import { hasCode, explained } from '../../model/errors.js';
import { known } from '../../model/fact.js';
import { withoutFix, type HostReport } from '../../model/report.js';
import type { Inventory } from '../../model/settings.js';
import { fullName } from '../../placement/pods.js';
import { fingerprintsOf } from '../../util/certificates.js';
import { unique } from '../../util/collections.js';
import { mapBounded } from '../../util/concurrency.js';
import { note, reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';

/** One run of `expand`. */
export interface Growth {
  session: OpenSession;
  inventory: Inventory;
  /** With --check, changes to the state stay in this run. */
  isPreview: boolean;
  /** The latest that was read. */
  state?: ExpansionState;
}

export async function changeState(
  growth: Growth,
  change: (state: ExpansionState) => ExpansionState,
): Promise<ExpansionState> {
  const { api } = growth.session;
  growth.state = growth.isPreview ? change(growth.state ?? (await readState(api))) : await updateState(api, change);
  return growth.state;
}

/** A host whose kubelet has a certificate of this cluster, but no Node, was taken out by somebody. Gives the others. */
export async function withoutFormerMembers(growth: Growth, names: string[]): Promise<string[]> {
  const { session } = growth;
  const authorities = fingerprintsOf(session.cluster.caCertificate);
  const outside = names.filter((name) => !session.node(name));
  const found = await mapBounded(outside, async (name) => {
    const facts = await session.facts(name).catch(async (error: unknown) => {
      // Any other failed reading is kept, so the join that follows stops on it and reports it.
      if (!hasCode(error, 'connection-lost')) return undefined;
      await changeState(growth, (state) => withInterruption(state, name, 'connection-lost', new Date()));
      throw error;
    });
    const membership = facts && known(facts.membership);
    const wasMember =
      membership?.credentials?.nodeName && membership.authorities.some((ca) => authorities.includes(ca));
    return wasMember ? [name] : [];
  });
  const former = found.flat();
  if (former.length > 0) await changeState(growth, (state) => withMembers(state, former));
  return names.filter((name) => !former.includes(name));
}

/** Runs `add`, having first noted that the webhook must hear of these hosts, even if this run is killed. */
export async function runAdd(invocation: Invocation, { session, inventory }: Growth, names: string[]): Promise<void> {
  const unreleased = names.filter((name) => !session.node(name)?.registered || session.node(name)?.hold);
  if (inventory.notify.webhook) noteUnannounced(invocation.run.stateFolder, inventory.path, unreleased);
  await (await import('../add.js')).addHosts(invocation, session, names, true);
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
const hostInputCodes: FindingId[] = ['secret-missing', 'config-clash', 'not-a-worker', 'ssh-config-invalid'];

async function addEach(invocation: Invocation, growth: Growth, names: string[]): Promise<void> {
  try {
    await runAdd(invocation, growth, names);
  } catch (error) {
    if (!hasCode(error, ...hostInputCodes)) throw error;
    const { code: id, message: summary, evidence = '', remedy } = explained(error);
    for (const name of names) {
      if (names.length > 1) await addEach(invocation, growth, [name]);
      else {
        const findings = [withoutFix({ id, severity: 'error', summary, evidence, remedy })];
        Object.assign(reportOn(invocation, name), { outcome: 'blocked', findings, actions: [] });
      }
    }
  }
}

async function addBatch(invocation: Invocation, growth: Growth, names: string[]): Promise<HostReport[]> {
  const { session } = growth;
  const drops = session.connections.drops();
  await addEach(invocation, growth, names);
  session.run.stop.throwIfAborted();
  const hosts = names.map((name) => reportOn(invocation, name));
  // A fault of the cluster is not the host's, and must not delay it once that is mended.
  const failed = hosts.filter(
    (host) => !session.node(host.name)?.registered && (wasAttempted(host) || !hasClusterError(invocation)),
  );
  const withSetback = (state: ExpansionState, host: HostReport): ExpansionState => {
    const cause = host.findings.find(({ severity }) => severity === 'error')?.id ?? host.state;
    // kk's connections are its own, and only its words tell of them.
    const isCutOff = cause === 'connection-lost' || session.connections.drops() > drops;
    return (isCutOff ? withInterruption : withFailure)(state, host.name, cause, new Date());
  };
  await changeState(growth, (before) => failed.reduce(withSetback, withNodes(before, session.cluster.nodes)));
  return hosts;
}

/** A canary, then batches. Gives the number of hosts that the engine ran for. */
export async function addDue(invocation: Invocation, growth: Growth, { due, room }: Agenda): Promise<number> {
  const queue = [...due];
  let [attempted, oneVerified] = [0, false];
  while (queue.length > 0 && attempted < room && mayGoOn(invocation, growth)) {
    const batch = queue.splice(0, batchSize(growth.inventory.expansion, room - attempted, oneVerified));
    const names = await withoutFormerMembers(growth, batch);
    if (names.length === 0) continue;
    const hosts = (await addBatch(invocation, growth, names)).filter(wasAttempted);
    attempted += hosts.length;
    oneVerified ||= hosts.some(({ outcome }) => outcome === 'ok');
  }
  return attempted;
}

interface WantedSpare {
  name: string;
  why: string;
  reliefs: Relief[];
}

/** Yields each spare that would relieve the cluster, and ends with the reason why there is no other. */
export async function* wantedSpares(
  growth: Growth,
  { spares, room, limit }: Agenda,
): AsyncGenerator<WantedSpare, string | undefined> {
  const { session, inventory } = growth;
  if (spares.length === 0) return undefined;
  if (room === 0) return `${limit} leaves no room for a spare`;
  const fieldSelector = 'status.phase!=Succeeded,status.phase!=Failed';
  const pods = await session.api.list<Pod>('/api/v1/pods', { fieldSelector });
  const { nodes } = session.cluster;
  const state = await changeState(growth, (old) => ({ ...old, reliefs: openReliefs(old.reliefs, nodes, pods) }));
  const whole = shortageOf(nodes, pods, inventory.expansion.spares, new Date());
  if (!whole.crowded && whole.starved.length === 0) return 'the cluster has room';

  const spentOn = (pod: Pod): Relief | undefined =>
    state.reliefs.find(({ spare, demand }) => state.members.includes(spare) && demand === demandOf(pod));
  const shortage = { ...whole, starved: whole.starved.filter((pod) => !spentOn(pod)) };
  const { playbook } = session;
  for (const { name, labels, taints } of spares) {
    const listed = { name, labels: { ...playbook.labels, ...labels }, taints: [...playbook.taints, ...taints] };
    if (!reasonToJoin(shortage, listed)) continue;
    // One that cannot be reached is tried all the same, so that it is reported and then backs off.
    const facts = await session.facts(name, { only: ['system'] }).catch(() => undefined);
    const spare = { ...listed, system: facts && known(facts.system) };
    const reason = reasonToJoin(shortage, spare);
    if (!reason || (await withoutFormerMembers(growth, [name])).length === 0) continue;
    const reliefs = unique(podsFor(shortage, spare).map(demandOf)).map((demand) => ({ spare: name, demand }));
    yield { name, why: `The spare ${name} is needed: ${reason}.`, reliefs };
  }
  const unhelped = whole.starved.find(spentOn);
  return unhelped
    ? `${spentOn(unhelped)?.spare} did not help the Pending pod ${fullName(unhelped)}, so no other spare joins for it`
    : 'the cluster is short, but no spare would help';
}

/** Joins at most one spare. */
export async function addSpare(invocation: Invocation, growth: Growth, agenda: Agenda): Promise<void> {
  const { session } = growth;
  const { lastSpareAt, lastSpare } = growth.state ?? {};
  for await (const { name, why, reliefs } of wantedSpares(growth, agenda)) {
    if (!mayGoOn(invocation, growth)) return;
    note(invocation, why);
    const record = (coolDown: Pick<ExpansionState, 'lastSpareAt' | 'lastSpare'>): Promise<unknown> =>
      changeState(growth, (state) => ({
        ...state,
        ...coolDown,
        reliefs: [...state.reliefs.filter(({ spare }) => spare !== name), ...reliefs],
      }));
    // Before the join as well as after it, so that a run that is killed cannot let a second spare in.
    await record({ lastSpareAt: new Date().toISOString(), lastSpare: name });
    const hosts = await addBatch(invocation, growth, [name]);
    const joined = session.node(name)?.registered;
    // One that was only cut off keeps its turn.
    const isSpent = joined || Object.hasOwn(growth.state?.cutOff ?? {}, name);
    await record(isSpent ? { lastSpareAt: new Date().toISOString() } : { lastSpareAt, lastSpare });
    if (isSpent || hosts.some(wasAttempted)) return;
  }
}
