import { judgeLeftovers } from '../leftovers/judge.js';
import type { ClusterSnapshot } from '../model/cluster.js';
import type { HostFacts } from '../model/facts.js';
import type { HostSpec } from '../model/hosts.js';
import type { Assessment } from '../model/problem.js';
import { hostState, type Standing } from './host-state.js';

/** A host's state, with all that stands between it and a clean slate. */
export function assessStanding(spec: HostSpec, facts: HostFacts, cluster: ClusterSnapshot): Standing & Assessment {
  const standing = hostState(spec, facts, cluster);
  const dead = standing.problems.flatMap(({ action }) => (action?.step.kind === 'delete-node' ? action.step.uid : []));
  // The plan has to list the cleaning that goes with deleting a dead Node, so a clash is judged as if that were gone.
  const rest = { ...cluster, nodes: cluster.nodes.filter(({ uid }) => !dead.includes(uid)) };
  const { state } = standing.state === 'clash' ? hostState(spec, facts, rest) : standing;
  const leftovers = judgeLeftovers({ spec, facts, state }, rest);
  return { ...standing, problems: [...standing.problems, ...leftovers.problems], skipped: leftovers.skipped };
}
