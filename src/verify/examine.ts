// Probes nodes side by side, and looks for the cause where one fails.
import pLimit from 'p-limit';
import { markSlow, patienceWith } from '../host/patience.js';
import { messageOf, NodejoinError } from '../model/errors.js';
import { problemOf, type Problem } from '../model/problem.js';
import type { Progress, Session } from '../model/session.js';
import { diagnose } from './diagnosis/diagnose.js';
import type { Evidence } from './diagnosis/evidence.js';
import { scrub, type Examination } from './evidence/archive.js';
import { investigate, plainEvidence } from './evidence/gather.js';
import { readSmokeJobs, runSmokeJob, sweepJobs, type SmokeJob } from './jobs/run.js';
import { isProved, skipped } from './observation.js';
import { peerChooser, Peers } from './peers.js';
import { longestRouteWaitMs } from './probes/bgp.js';
import { prove } from './prove.js';
import { Verification } from './verification.js';

export interface VerifyOptions {
  /** For each node, the healthy node to compare it with. */
  references: Map<string, string | undefined>;
  /** The nodes have just joined: wait for them, up to the playbook's time limit. */
  starting: boolean;
  progress: Progress;
}

interface Examinations {
  /** An error stands for a node that could not be examined at all. */
  outcomes: Map<string, Examination | NodejoinError>;
  clusterProblems: Problem[];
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
): Promise<Examination> {
  verification.signal.throwIfAborted();
  const site = verification.site(name);
  const placing = site.start().catch(() => undefined);
  const peers = new Peers(verification, peerNames);
  // The pods take longest, so nothing gets in their way.
  await placing;
  const subject = { name, site, peers };
  const probing = await prove(verification, subject);
  let evidence = await withSmokeJobs(verification, await plainEvidence(verification, subject, probing), jobs);
  if (!evidence.observations.every(isProved)) {
    verification.progress('looking for the cause', name);
    evidence = await investigate(verification, subject, probing.round, evidence);
  }
  // Events and logs are other programs' words, and go into the report.
  const problems = diagnose(evidence).map((it) => ({
    ...it,
    summary: scrub(it.summary),
    evidence: scrub(it.evidence),
  }));
  if (evidence.strain && problems.some(({ id }) => id === 'verify-inconclusive')) markSlow(await site.shell());
  return { evidence, problems };
}

async function examineOnce(
  session: Session,
  nodes: string[],
  options: VerifyOptions,
  patience: number,
): Promise<Examinations> {
  const { timeoutMs, jobTimeoutMs, namespace } = session.playbook.verify;
  const jobs = readSmokeJobs(session.playbook);
  const atOnce = options.starting ? Math.max(1, nodes.length) : nodesAtOnce;
  const routeWaitMs = session.cluster.cni.routesByBgp ? longestRouteWaitMs : 0;
  const lifetimeMs =
    Math.ceil(nodes.length / atOnce) * ((timeoutMs + 120_000) * patience + routeWaitMs + jobs.length * jobTimeoutMs);
  const verification = new Verification(session, options.starting, options.progress, lifetimeMs, patience);
  const result: Examinations = { outcomes: new Map(), clusterProblems: [] };
  const sweeping = sweepJobs(session).catch((error: unknown) =>
    session.run.log(`No sweep of Jobs: ${messageOf(error)}`),
  );

  const peersOf = peerChooser(session.cluster.nodes, [...options.references.keys()]);
  const limit = pLimit(atOnce);
  const outcomes = await Promise.allSettled(
    nodes.map((name) => limit(() => examine(verification, name, peersOf(name, options.references.get(name)), jobs))),
  );
  await Promise.all([verification.close(), sweeping]).catch((error: unknown) => {
    const summary = `The probe pods in ${namespace} could not be deleted.`;
    result.clusterProblems.push(problemOf('probe-pods-left', { summary, evidence: messageOf(error) }));
  });
  session.run.stop.throwIfAborted();

  outcomes.forEach((outcome, index) => {
    const name = nodes[index] as string;
    if (outcome.status === 'fulfilled') result.outcomes.set(name, outcome.value);
    else if (outcome.reason instanceof NodejoinError) result.outcomes.set(name, outcome.reason);
    else throw outcome.reason;
  });
  return result;
}

/** A host's facts, or the probes' lag, show whether it is slow: before a join, or else once it has failed, and then it gets a second try. */
export async function examineNodes(session: Session, nodes: string[], options: VerifyOptions): Promise<Examinations> {
  const patienceFor = (names: string[]): Promise<number[]> =>
    Promise.all(names.map((name) => session.shell(name).then(patienceWith, () => 1)));
  const patience = Math.max(1, ...(await patienceFor(options.starting ? nodes : [])));
  const first = await examineOnce(session, nodes, options, patience);

  const failed = [...first.outcomes].flatMap(([name, it]) =>
    !(it instanceof NodejoinError) && it.evidence.facts ? name : [],
  );
  const earned = await patienceFor(failed);
  const slow = failed.filter((_, index) => (earned[index] ?? 1) > patience);
  if (slow.length === 0) return first;
  for (const name of slow) options.progress('is slow, so it is tried again with longer limits', name);
  const second = await examineOnce(session, slow, options, Math.max(...earned));
  return {
    outcomes: new Map([...first.outcomes, ...second.outcomes]),
    clusterProblems: first.clusterProblems.length > 0 ? first.clusterProblems : second.clusterProblems,
  };
}
