import type { Job } from 'kubernetes-types/batch/v1.js';
import type { Event, Pod } from 'kubernetes-types/core/v1.js';
import { messageOf, NodejoinError } from '../../model/errors.js';
import type { Session } from '../../model/session.js';
import type { Playbook } from '../../model/settings.js';
import { decodeText } from '../../util/decode.js';
import { readInputFile } from '../../yaml/read-file.js';
import { scrub } from '../evidence/archive.js';
import { logOf } from '../evidence/gather.js';
import { playbookEntries, type ProbeId } from '../ids.js';
import { troubleOf } from '../node-pods.js';
import { failed, passed, type Observation } from '../observation.js';
import { createIn } from '../pods/create.js';
import { isAbandoned, ownerLabel } from '../pods/ownership.js';
import { sliceMs } from '../round.js';
import type { Verification } from '../verification.js';
import { fillJob, pinJob } from './manifest.js';

export interface SmokeJob {
  id: ProbeId;
  job: Job;
}

export interface JobResult {
  observation: Observation;
  /** The end of a failed Job's log. */
  log?: string;
}

// Waiting will not mend these.
const hopeless = /^(ImagePullBackOff|ErrImageNeverPull|InvalidImageName|CreateContainerConfigError)/;

export function readSmokeJobs(playbook: Playbook): SmokeJob[] {
  const read = (file: string): string => decodeText(readInputFile(file, 'the file'));
  return playbookEntries(playbook).jobs.map(({ id, value }) => ({
    id,
    job: fillJob(value, read(value), playbook.vars),
  }));
}

function collectionOf({ metadata }: Job): string {
  return `/apis/batch/v1/namespaces/${encodeURIComponent(metadata?.namespace ?? '')}/jobs`;
}

function removeJob(session: Session, job: Job): Promise<void> {
  return session.api.delete(`${collectionOf(job)}/${encodeURIComponent(job.metadata?.name ?? '')}`);
}

/** Deletes the smoke Jobs of runs that are over. */
export async function sweepJobs(session: Session): Promise<void> {
  const jobs = await session.api.list<Job>('/apis/batch/v1/jobs', { labelSelector: ownerLabel });
  await Promise.all(jobs.filter(({ metadata }) => isAbandoned(metadata)).map((job) => removeJob(session, job)));
}

function endOf(job: Job | undefined): { ok: boolean; why: string } | undefined {
  const condition = job?.status?.conditions?.find(
    ({ type, status }) => status === 'True' && /^(Complete|Failed)$/.test(type),
  );
  return condition && { ok: condition.type === 'Complete', why: condition.message ?? condition.reason ?? '' };
}

/** Why it failed, and the pods that it had; undefined when it succeeded. */
async function awaitJob(
  { session, reader }: Verification,
  job: Job,
): Promise<{ why: string; pods: Pod[] } | undefined> {
  const { api, playbook, run } = session;
  const { name, namespace } = job.metadata ?? {};
  const deadline = Date.now() + playbook.verify.jobTimeoutMs;
  for (;;) {
    const options = { fieldSelector: `metadata.name=${name}`, timeoutMs: sliceMs, signal: run.stop };
    const { items } = await reader.watchSlot(() =>
      api.watch<Job>(collectionOf(job), options, ([it]) => !it || !!endOf(it)),
    );
    const end = endOf(items[0]);
    if (end?.ok) return undefined;
    const pods = await api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`, { labelSelector: `job-name=${name}` });
    const troubles = pods.map(troubleOf);
    const stuck = troubles.find((trouble) => hopeless.test(trouble));
    if (items.length === 0) return { why: 'somebody deleted it', pods };
    if (end || stuck) return { why: [end?.why, stuck ?? troubles.at(-1)].filter(Boolean).join('; '), pods };
    if (Date.now() < deadline) continue;
    const fieldSelector = `involvedObject.name=${pods.at(-1)?.metadata?.name ?? name},type=Warning`;
    const events = await api.list<Event>(`/api/v1/namespaces/${namespace}/events`, { fieldSelector });
    const state = events.at(-1)?.message ?? (pods.at(-1)?.status?.phase || 'it has no pod');
    return { why: `it did not end within ${playbook.verify.jobTimeoutMs / 1000} s (${state})`, pods };
  }
}

export async function runSmokeJob(verification: Verification, node: string, { id, job }: SmokeJob): Promise<JobResult> {
  const { session, owner } = verification;
  const { namespace, jobTimeoutMs } = session.playbook.verify;
  const pinned = pinJob(job, node, namespace, owner, jobTimeoutMs);
  const label = `${pinned.metadata?.namespace}/${pinned.metadata?.name}`;
  session.run.stop.throwIfAborted();
  try {
    await createIn(session, pinned.metadata?.namespace ?? namespace, collectionOf(pinned), pinned);
    const failure = await awaitJob(verification, pinned);
    if (!failure) return { observation: passed(id, `${label} completed`) };
    const pod = failure.pods.findLast(({ status }) => status?.phase !== 'Succeeded');
    const log = pod && (await logOf(session.api, pod).catch((error: unknown) => `No log: ${messageOf(error)}`));
    return { observation: failed(id, scrub(`${label}: ${failure.why}`)), log: log && scrub(log.trimEnd()) };
  } catch (error) {
    session.run.stop.throwIfAborted();
    if (!(error instanceof NodejoinError)) throw error;
    return { observation: failed(id, scrub(`${label}: ${error.message}`)) };
  } finally {
    await removeJob(session, pinned).catch((error: unknown) =>
      session.run.log(`${label} was left: ${messageOf(error)}`),
    );
  }
}
