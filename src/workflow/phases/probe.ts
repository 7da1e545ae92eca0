import type { ClusterNode } from '../../model/cluster.js';
import { rankReferences } from '../../plan/reference.js';
import { nodeDeleted } from '../../plan/release.js';
import { groupBy } from '../../util/collections.js';
import { verifyNodes } from '../../verify/index.js';
import { at, type HostAt, type HostRun } from '../host-run.js';
import type { Phase } from '../runner.js';

export function haltDeleted(host: HostRun): void {
  host.state = 'abandoned';
  host.halt('failed');
  host.tellFirst(nodeDeleted(host.name));
}

/** Gives each node's reference: one that is known to answer, else one that is not being probed itself. */
function referenceChooser(
  nodes: ClusterNode[],
  probed: Set<string>,
): (node: ClusterNode, preferred?: string) => string | undefined {
  const rankings = new Map<string, string[]>();
  return (node, preferred) => {
    const kind = `${node.arch} ${node.osImage}`;
    const ranked = rankings.get(kind) ?? rankReferences(nodes, node).map(({ name }) => name);
    rankings.set(kind, ranked);
    const others = ranked.filter((name) => name !== node.name);
    return others.find((name) => name === preferred) ?? others.find((name) => !probed.has(name)) ?? others[0];
  };
}

/** Tests each node from a pod on it, and has a failure diagnosed. */
export const probeNodes: Phase<HostAt<'joined'>> = {
  title: 'Verifying',
  hosts: at('joined'),
  async run({ session, state }, { hosts, progress }) {
    // The system pods of a node that has only just joined may still be starting.
    const starting = hosts.some(
      (host) => host.statusOf('join') ?? host.statusOf('finish-join') ?? host.statusOf('reboot'),
    );
    const referenceOf = referenceChooser(session.cluster.nodes, new Set(hosts.map(({ name }) => name)));
    const subjects = hosts.flatMap((host) => {
      const node = session.node(host.name);
      if (node) host.state = node.hold ? 'held' : 'member';
      else haltDeleted(host);
      const preferred = host.stage.joiner?.reference.node.name ?? session.playbook.reference;
      return node ? { host, node, preferred, playbook: host.playbook ?? session.playbook } : [];
    });
    for (const group of groupBy(subjects, ({ playbook }) => playbook.source).values()) {
      const references = new Map(group.map(({ node, preferred }) => [node.name, referenceOf(node, preferred)]));
      const under = { ...session, playbook: group[0]?.playbook ?? session.playbook };
      const result = await verifyNodes(under, [...references.keys()], { references, starting, progress });
      state.tell(...result.clusterProblems);
      if (result.evidenceArchive) state.notes.add(`The evidence is in ${result.evidenceArchive}.`);
      for (const { host, node } of group) {
        const proof = result.nodes.get(host.name) ?? { probes: [], waived: [], problems: [] };
        host.probes = proof.probes;
        host.advance({ at: 'probed', node, proof });
      }
    }
    await session.refreshNodes();
  },
};
