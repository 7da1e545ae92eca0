// What `expand` and `remove` must remember between runs. It lives in the cluster, so that every bastion decides alike.
import { isDeepStrictEqual } from 'node:util';
import type { ConfigMap } from 'kubernetes-types/core/v1.js';
import type { Marks } from '../cluster/operator-marks.js';
import type { ClusterNode } from '../model/cluster.js';
import { hasCode, NodejoinError } from '../model/errors.js';
import type { KubeApi } from '../model/kube-api.js';
import { attempt, jsonOf } from '../util/attempt.js';
import { unique } from '../util/collections.js';

export interface Failure {
  name: string;
  /** Attempts in a row that ended without a join. */
  count: number;
  /** The latest one's time, and the id of its first error. */
  at: string;
  cause: string;
}

/** A removal that has begun. Once the Node and the config's entry are gone, nothing else tells of the host. */
export interface UnfinishedRemoval extends Marks {
  name: string;
  machine?: string;
  addresses?: string[];
  /** Only the config is left to do, which needs no login. */
  isClean?: boolean;
}

/** A spare that was called for some Pending pods, and has not yet been seen to help them. */
export interface Relief {
  spare: string;
  /** What those pods ask of a node, hashed. */
  demand: string;
}

export interface ExpansionState {
  version: 1;
  /** Every host that has been seen in the cluster. Only `add` joins one of these again. */
  members: string[];
  failures: Failure[];
  /** For each host, the attempts in a row that lost a connection. */
  cutOff: Record<string, number>;
  lastSpareAt?: string;
  /** The spare that started the cool-down. It need not wait for it, if its join was cut off. */
  lastSpare?: string;
  reliefs: Relief[];
  removals: UnfinishedRemoval[];
}

const collectionPath = '/api/v1/namespaces/kube-system/configmaps';
const statePath = `${collectionPath}/nodejoin`;
const dataKey = 'expand.json';
const updateAttempts = 5;
const freeInterruptions = 3;

export const emptyState: ExpansionState = {
  version: 1,
  members: [],
  failures: [],
  cutOff: {},
  reliefs: [],
  removals: [],
};

function isWhole({ version, members, failures, lastSpareAt, cutOff, reliefs, removals }: ExpansionState): boolean {
  const times = [...failures.map(({ at }) => at), ...(lastSpareAt === undefined ? [] : [lastSpareAt])];
  return (
    version === 1 &&
    [...members, ...reliefs.map(({ demand }) => demand)].every((name) => typeof name === 'string') &&
    Object.values(cutOff).every(Number.isInteger) &&
    removals.every(({ name, labels, taints }) => name && labels && Array.isArray(taints)) &&
    failures.every(({ count }) => count > 0) &&
    times.every((time) => !Number.isNaN(Date.parse(time)))
  );
}

function stateIn(map: ConfigMap | undefined): ExpansionState {
  const text = map?.data?.[dataKey];
  if (text === undefined) return emptyState;
  // The first release had none of these three.
  const state = { cutOff: {}, reliefs: [], removals: [], ...jsonOf<object>(text) } as unknown as ExpansionState;
  if (attempt(() => isWhole(state))) return state;
  // Starting afresh would add the very hosts that somebody took out.
  throw new NodejoinError('The ConfigMap kube-system/nodejoin is damaged, or comes from a later nodejoin.', {
    code: 'expansion-state-unreadable',
  });
}

export async function readState(api: KubeApi): Promise<ExpansionState> {
  return stateIn(await api.get<ConfigMap>(statePath));
}

/** Writes what `edit` makes of the state, on condition that nobody wrote in between. No change means no write. */
export async function updateState(
  api: KubeApi,
  edit: (state: ExpansionState) => ExpansionState,
): Promise<ExpansionState> {
  for (let tries = 1; ; tries++) {
    const map = await api.get<ConfigMap>(statePath);
    const before = stateIn(map);
    const state = edit(before);
    if (isDeepStrictEqual(state, before)) return state;
    const data = { ...map?.data, [dataKey]: JSON.stringify(state) };
    try {
      if (map) await api.replace(statePath, { ...map, data });
      else
        await api.create(collectionPath, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'nodejoin' }, data });
      return state;
    } catch (error) {
      if (tries === updateAttempts || !hasCode(error, 'api-conflict', 'api-unreachable', 'connection-lost'))
        throw error;
    }
  }
}

function withoutCutOff({ cutOff }: ExpansionState, names: Set<string>): ExpansionState['cutOff'] {
  return Object.fromEntries(Object.entries(cutOff).filter(([name]) => !names.has(name)));
}

export function withMembers(state: ExpansionState, names: string[]): ExpansionState {
  const seen = new Set(names);
  return {
    ...state,
    members: unique([...state.members, ...names]),
    failures: state.failures.filter(({ name }) => !seen.has(name)),
    cutOff: withoutCutOff(state, seen),
  };
}

/** A Node whose engine has not finished may yet be taken back, and is no member until then. */
export function withNodes(state: ExpansionState, nodes: ClusterNode[]): ExpansionState {
  const hasJoined = ({ registered, hold }: ClusterNode): boolean =>
    registered && (typeof hold !== 'object' || hold.stage === 'joined');
  return withMembers(
    state,
    nodes.filter(hasJoined).map(({ name }) => name),
  );
}

export function withFailure(state: ExpansionState, name: string, cause: string, now: Date): ExpansionState {
  const count = (state.failures.find((failure) => failure.name === name)?.count ?? 0) + 1;
  const others = state.failures.filter((failure) => failure.name !== name);
  const cutOff = withoutCutOff(state, new Set([name]));
  return { ...state, cutOff, failures: [...others, { name, count, at: now.toISOString(), cause }] };
}

/** A lost connection is not the host's failure, unless it happens time after time. */
export function withInterruption(state: ExpansionState, name: string, cause: string, now: Date): ExpansionState {
  const times = (Object.hasOwn(state.cutOff, name) ? (state.cutOff[name] ?? 0) : 0) + 1;
  if (times > freeInterruptions) return withFailure(state, name, cause, now);
  return { ...state, cutOff: { ...state.cutOff, [name]: times } };
}

export function withoutRemovals(state: ExpansionState, names: string[]): ExpansionState {
  return { ...state, removals: state.removals.filter(({ name }) => !names.includes(name)) };
}

export function withRemoval(state: ExpansionState, removal: UnfinishedRemoval): ExpansionState {
  const { removals } = withoutRemovals(state, [removal.name]);
  return { ...withMembers(state, [removal.name]), removals: [...removals, removal] };
}
