import type { ClusterNode } from '../../model/cluster.js';
import { need } from '../../model/fact.js';
import type { ClusterContext } from '../../model/plan.js';
import { groupBy } from '../../util/collections.js';
import { count, listOf } from '../../util/text.js';
import { plainVersion } from '../../util/versions.js';
import type { Rules } from '../rule.js';

export const nodeRules: Rules<ClusterContext> = {
  'pod-cidr-exhausted'({ cluster: { cni, nodes }, batch }) {
    // A placeholder already holds its Node's range, but a CNI's own IPAM hands one out only after the join.
    const hasRange = (name: string): boolean =>
      cni.ipam === 'node' && nodes.some((node) => node.name === name && node.podCidrs.length > 0);
    const needing = batch.filter(
      ({ state, spec }) => !['member', 'held', 'foreign'].includes(state) && !hasRange(spec.name),
    );
    if (needing.length === 0) return undefined;
    const free = need(cni.freeBlocks);
    if (free === null || free >= needing.length) return undefined;

    const dead = nodes.filter(({ ready, hold }) => !ready && !hold).map(({ name }) => name);
    const ways = [
      ...(free > 0 ? [`add at most ${count(free, 'host')}`] : []),
      ...(dead.length > 0 ? [`remove dead Nodes (${listOf(dead)})`] : []),
      'give the CNI another address pool',
    ];
    return {
      severity: cni.borrowsAddresses ? 'warning' : 'error',
      summary:
        `The cluster has ${count(free, 'free pod range')} for ${count(needing.length, 'new host')}` +
        (cni.borrowsAddresses ? ", so pods there will borrow addresses from other nodes' ranges." : '.'),
      evidence: `${listOf(cni.pools.map(({ cidr, blockSize }) => `${cidr} in /${blockSize} blocks`))}; ${count(nodes.length, 'Node')}`,
      remedy: `Make room: ${ways.join(', or ')}.`,
    };
  },

  'node-versions-differ'({ cluster }) {
    const nodes = cluster.nodes.filter(({ ready }) => ready);
    const aspects: Record<string, (node: ClusterNode) => string> = {
      kubelet: ({ kubeletVersion }) => `kubelet ${plainVersion(kubeletVersion)}`,
      runtime: ({ runtime }) => `${runtime.name} ${plainVersion(runtime.version)}`,
    };
    const split = Object.entries(aspects)
      .map(([what, versionOf]) => ({ what, groups: [...groupBy(nodes, versionOf)] }))
      .filter(({ groups }) => groups.length > 1);
    if (split.length === 0) return undefined;
    return {
      summary: `The cluster's own nodes run different ${listOf(split.map(({ what }) => what))} versions.`,
      evidence: split
        .flatMap(({ groups }) =>
          groups.map(
            ([version, members]) =>
              `${version} on ${listOf(
                members.map(({ name }) => name),
                3,
              )}`,
          ),
        )
        .join('; '),
    };
  },
};
