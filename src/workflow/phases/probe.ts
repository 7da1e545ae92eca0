import type { ClusterNode } from '../../model/cluster.js';
import { withoutFix } from '../../model/report.js';
import type { Session } from '../../model/session.js';
import { rankReferences } from '../../plan/reference.js';
import { nodeDeleted } from '../../plan/release.js';
import { groupBy } from '../../util/collections.js';
import { verifyNodes } from '../../verify/index.js';
import { at, type HostAt, type HostRun } from '../host-run.js';
import type { Phase } from '../runner.js';

type JoinedHost = HostAt<'joined'>;

export function haltDeleted(host: HostRun): void {
  host.state = 'abandoned';
  host.halt('failed');
  host.findings.unshift(withoutFix(nodeDeleted(host.name)));
}

/** One that is known to answer, else one that is not being probed itself. */
function referenceOf(
  { cluster, playbook }: Session,
  host: JoinedHost,
  node: ClusterNode,
  probed: HostRun[],
): string | undefined {
  const others = rankReferences(cluster.nodes, node)
    .map(({ name }) => name)
    .filter((name) => name !== node.name);
  const preferred = host.stage.joiner?.reference.node.name ?? playbook.reference;
  return (
    others.find((name) => name === preferred) ??
    others.find((name) => !probed.some((other) => other.name === name)) ??
    others[0]
  );
}

/** Tests each node from a pod on it, and has a failure diagnosed. */
export const probeNodes: Phase<JoinedHost> = {
  title: 'Verifying',
  hosts: at('joined'),
  async run({ session, state }, { hosts, progress }) {
    // The system pods of a node that has only just joined may still be starting.
    const starting = hosts.some((host) => host.statusOf('join') ?? host.statusOf('finish-join'));
    const subjects = hosts.flatMap((host) => {
      const node = session.node(host.name);
      if (node) host.state = node.hold ? 'held' : 'member';
      else haltDeleted(host);
      return node ? { host, node, playbook: host.playbook ?? session.playbook } : [];
    });
    for (const group of groupBy(subjects, ({ playbook }) => playbook.source).values()) {
      const references = new Map(group.map(({ host, node }) => [host.name, referenceOf(session, host, node, hosts)]));
      const under = { ...session, playbook: group[0]?.playbook ?? session.playbook };
      const result = await verifyNodes(under, [...references.keys()], { references, starting, progress });
      state.tell(...result.clusterProblems);
      if (result.evidenceArchive) state.notes.add(`The evidence is in ${result.evidenceArchive}.`);
      for (const { host, node } of group) {
        const proof = result.nodes.get(host.name) ?? { probes: [], waived: [], problems: [], ownFaults: [] };
        host.probes = proof.probes;
        host.advance({ at: 'probed', node, proof });
      }
    }
    await session.refreshNodes();
  },
};
