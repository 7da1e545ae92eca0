import type { ClusterNode } from '../../model/cluster.js';
import { listOf } from '../../util/text.js';
import {
  type Attempt,
  type Observation,
  describe,
  failuresOf,
  notApplicable,
  observed,
  sameWay,
} from '../observation.js';

export const mostWitnesses = 3;

/** The same probe, run on another node. */
export interface Baseline {
  node: string;
  observation: Observation;
}

/**
 * Asks of a node only what the others can do. One broken witness excuses nothing, and a control plane, which is often
 * let further out than workers are, only breaks a tie.
 */
export function asFarAsPeers(own: Observation, baselines: Baseline[], nodes: ClusterNode[]): Observation {
  if (own.result !== 'fail') return own;
  const weightOf = ({ node }: Baseline): number => (nodes.find(({ name }) => name === node)?.controlPlane ? 1 : 3);
  const canDo = ({ subject }: Attempt): boolean => {
    const can = ({ observation }: Baseline): boolean =>
      observation.attempts.some((it) => it.subject === subject && it.ending === 'ok');
    return baselines.some(can) && baselines.reduce((sum, it) => sum + weightOf(it) * (can(it) ? 1 : -1), 0) >= 0;
  };
  const counted = own.attempts.filter((attempt) => attempt.ending === 'ok' || canDo(attempt));
  const others = listOf(baselines.filter(({ observation }) => observation.result !== 'pass').map(({ node }) => node));
  if (counted.length === 0) return notApplicable(own.id, `fails on ${others} too: ${describe(own.attempts)}`);
  return observed(own.id, counted, describe(counted));
}

/** Waives a failure that every healthy node shares, attempt for attempt. */
export function unlessShared(own: Observation, baselines: Observation[]): Observation {
  const failures = failuresOf(own);
  const isShared =
    failures.length > 0 &&
    baselines.length > 0 &&
    baselines.every(({ attempts }) => failures.every((failure) => attempts.some((it) => sameWay(it, failure))));
  return isShared ? { ...own, waived: true } : own;
}

// Enough for a probe that passes, and a fraction of one that times out.
const headStartMs = 500;

/**
 * What a node got, and what its peers get if that is a failure. They are left alone for a quick pass. They do not wait
 * for a slow answer, since on an air-gapped cluster all run into the same time-out.
 */
export async function besidePeers(
  own: Promise<Observation>,
  askPeers: () => Promise<Baseline[]>,
): Promise<[Observation, Baseline[]]> {
  let theirs: Promise<Baseline[]> | undefined;
  const timer = setTimeout(() => void (theirs = askPeers()).catch(() => undefined), headStartMs);
  const observation = await own.finally(() => clearTimeout(timer));
  return [observation, observation.result === 'fail' ? await (theirs ?? askPeers()) : []];
}
