import type { Job } from 'kubernetes-types/batch/v1.js';
import type { PersistentVolume, Pod } from 'kubernetes-types/core/v1.js';
import type { PodDisruptionBudget } from 'kubernetes-types/policy/v1.js';
import type { Session } from '../model/session.js';
import { atLeast } from '../util/versions.js';
import { ownerLabel } from '../verify/pods/ownership.js';

export interface Workloads {
  /** All but nodejoin's own probes and smoke Jobs, which a killed run may have left. */
  pods: Pod[];
  volumes: PersistentVolume[];
  budgets: PodDisruptionBudget[];
}

export async function readWorkloads({ api, cluster }: Pick<Session, 'api' | 'cluster'>): Promise<Workloads> {
  const policy = atLeast(cluster.version, '1.21') ? 'v1' : 'v1beta1';
  const [pods, smokeJobs, volumes, budgets] = await Promise.all([
    api.list<Pod>('/api/v1/pods', { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' }),
    api.list<Job>('/apis/batch/v1/jobs', { labelSelector: ownerLabel }),
    api.list<PersistentVolume>('/api/v1/persistentvolumes'),
    api.list<PodDisruptionBudget>(`/apis/policy/${policy}/poddisruptionbudgets`),
  ]);
  const isOurs = ({ metadata }: Pod): boolean =>
    ownerLabel in (metadata?.labels ?? {}) ||
    smokeJobs.some((job) => metadata?.ownerReferences?.some(({ uid }) => uid === job.metadata?.uid));
  // In policy/v1beta1 an empty selector covers no pod; in policy/v1 it covers all.
  const selects = ({ spec }: PodDisruptionBudget): boolean =>
    policy === 'v1' || Object.keys(spec?.selector ?? {}).length > 0;
  return { pods: pods.filter((pod) => !isOurs(pod)), volumes, budgets: budgets.filter(selects) };
}
