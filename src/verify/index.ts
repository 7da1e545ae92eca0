import pLimit from 'p-limit';
import type { FindingId } from '../findings/catalogue.js';
import { messageOf, NodejoinError, problemFrom } from '../model/errors.js';
import { problemOf, type Problem } from '../model/problem.js';
import type { ProbeResult } from '../model/report.js';
import type { Progress, Session } from '../model/session.js';
import { listOf } from '../util/text.js';
import { diagnose } from './diagnosis/diagnose.js';
import type { Evidence } from './diagnosis/evidence.js';
import { saveEvidence, scrub, type Examination } from './evidence/archive.js';
import { investigate, plainEvidence } from './evidence/gather.js';
import { readSmokeJobs, runSmokeJob, sweepJobs, type SmokeJob } from './jobs/run.js';
import { isProved, skipped } from './observation.js';
import { peerCandidates, Peers } from './peers.js';
import { longestRouteWaitMs } from './probes/bgp.js';
import { prove } from './prove.js';
import { Verification } from './verification.js';

export { requiredProbes } from './ids.js';

export interface VerifyOptions {
  /** For each node, the healthy node to compare it with. */
  references: Map<string, string | undefined>;
  /** The nodes have just joined: wait for them, up to the playbook's time limit. */
  starting: boolean;
  progress: Progress;
}

/** What the probes of one node have shown. */
export interface Proof {
  probes: ProbeResult[];
  /** Probes that did not pass and are not held against the node. */
  waived: string[];
  problems: Problem[];
  /** Ids of the errors that are shown to be the node's own. */
  ownFaults: FindingId[];
}

export interface VerifyResult {
  nodes: Map<string, Proof>;
  clusterProblems: Problem[];
  evidenceArchive?: string;
}

// More would queue up behind each other on the peers that they share.
const nodesAtOnce = 16;

async function withSmokeJobs(verification: Verification, evidence: Evidence, jobs: SmokeJob[]): Promise<Evidence> {
  const observations = [...evidence.observations];
  const logs = { ...evidence.logs };
  const sound = observations.every(isProved);
  for (const job of jobs) {
    if (sound) verification.progress(`running ${job.id}`, evidence.node.name);
    const { observation, log } = sound
      ? await runSmokeJob(verification, evidence.node.name, job)
      : { observation: skipped(job.id, 'smoke Jobs run once all probes pass'), log: undefined };
    observations.push(observation);
    if (log) logs[job.id] = log;
  }
  return { ...evidence, observations, logs };
}

async function examine(
  verification: Verification,
  name: string,
  peerNames: string[],
  jobs: SmokeJob[],
): Promise<Examination & Pick<Proof, 'ownFaults'>> {
  verification.signal.throwIfAborted();
  const site = verification.site(name);
  site.start().catch(() => undefined);
  const peers = new Peers(verification, peerNames);
  const subject = { name, site, peers };
  const probing = await prove(verification, subject);
  let evidence = await withSmokeJobs(verification, await plainEvidence(verification, subject, probing), jobs);
  if (!evidence.observations.every(isProved)) {
    verification.progress('looking for the cause', name);
    evidence = await investigate(verification, subject, probing.round, evidence);
  }
  const ownFaults: FindingId[] = [];
  // Events and logs are other programs' words, and go into the report.
  const problems = diagnose(evidence, (id) => ownFaults.push(id)).map((it) => ({
    ...it,
    summary: scrub(it.summary),
    evidence: scrub(it.evidence),
  }));
  return { evidence, problems, ownFaults };
}

function proofOf({ evidence: { observations }, problems, ownFaults }: Awaited<ReturnType<typeof examine>>): Proof {
  return {
    probes: observations.map(({ id, result, detail }) => ({ id, result, detail: scrub(detail) })),
    waived: observations.filter(({ waived }) => waived).map(({ id }) => id),
    problems,
    ownFaults,
  };
}

/** For a node that could not be examined at all, such as one whose Node was deleted meanwhile. */
function unexamined(ids: string[], error: NodejoinError): Proof {
  return {
    probes: ids.map((id) => ({ id, result: 'skip', detail: error.message })),
    waived: [],
    problems: [problemFrom(error)],
    ownFaults: [],
  };
}

function dnsPodWarnings(examined: Examination[]): Problem[] {
  const pods = examined.at(-1)?.evidence.dnsPods ?? [];
  const unready = pods.filter(({ ready }) => !ready).map(({ name, node }) => `${name} (${node || 'not scheduled'})`);
  if (unready.length === 0 || unready.length === pods.length) return [];
  const summary = `Only ${pods.length - unready.length} of the ${pods.length} DNS pods are ready.`;
  return [problemOf('cluster-dns-degraded', { summary, evidence: `Not ready: ${listOf(unready)}` })];
}

/** Probes each node from a pod on it, and names the cause where one fails. It leaves no pod or Job behind. */
export async function verifyNodes(session: Session, nodes: string[], options: VerifyOptions): Promise<VerifyResult> {
  const { timeoutMs, jobTimeoutMs, namespace } = session.playbook.verify;
  const jobs = readSmokeJobs(session.playbook);
  const atOnce = options.starting ? Math.max(1, nodes.length) : nodesAtOnce;
  const routeWaitMs = session.cluster.cni.routesByBgp ? longestRouteWaitMs : 0;
  const lifetimeMs =
    Math.ceil(nodes.length / atOnce) * (timeoutMs + routeWaitMs + jobs.length * jobTimeoutMs + 120_000);
  const verification = new Verification(session, options.starting, options.progress, lifetimeMs);
  const result: VerifyResult = { nodes: new Map(), clusterProblems: [] };
  const sweeping = sweepJobs(session).catch((error: unknown) =>
    session.run.log(`No sweep of Jobs: ${messageOf(error)}`),
  );

  const peersOf = (name: string): string[] =>
    peerCandidates(session.cluster.nodes, name, options.references.get(name), nodes);
  const limit = pLimit(atOnce);
  const outcomes = await Promise.allSettled(
    nodes.map((name) => limit(() => examine(verification, name, peersOf(name), jobs))),
  );
  await Promise.all([verification.close(), sweeping]).catch((error: unknown) => {
    const summary = `The probe pods in ${namespace} could not be deleted.`;
    result.clusterProblems.push(problemOf('probe-pods-left', { summary, evidence: messageOf(error) }));
  });
  session.run.stop.throwIfAborted();

  const examined = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  outcomes.forEach((outcome, index) => {
    const name = nodes[index] as string;
    if (outcome.status === 'fulfilled') result.nodes.set(name, proofOf(outcome.value));
    else if (outcome.reason instanceof NodejoinError)
      result.nodes.set(name, unexamined(verification.ids, outcome.reason));
    else throw outcome.reason;
  });
  result.clusterProblems.push(...dnsPodWarnings(examined));

  const failures = examined.filter(({ problems }) => problems.some(({ severity }) => severity === 'error'));
  if (failures.length === 0) return result;
  try {
    result.evidenceArchive = await saveEvidence(session.run, failures);
  } catch (error) {
    const remedy = `Make room in ${session.run.stateFolder}, and verify again.`;
    result.clusterProblems.push(
      problemOf('evidence-not-saved', {
        summary: 'The evidence could not be saved.',
        evidence: messageOf(error),
        remedy,
      }),
    );
  }
  return result;
}
