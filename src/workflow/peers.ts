// Which nodes stand for what is right.
import { comparedPeer, mostComparedPeers } from '../compare/index.js';
import { differencesOf } from '../compare/differences.js';
import { isLike } from '../compare/likeness.js';
import { invalidInput, NodejoinError } from '../model/errors.js';
import { known } from '../model/fact.js';
import { comparedFacts, controlPlaneFacts, referenceFacts } from '../model/facts.js';
import type { ComparedFact, ControlPlaneFact } from '../model/facts.js';
import type { ClusterNode } from '../model/cluster.js';
import type { Peer } from '../model/plan.js';
import type { Playbook } from '../model/settings.js';
import { rankReferences, type Likeness } from '../plan/reference.js';
import type { OpenSession } from './session.js';

const referencesTried = 4;

async function bestReachable(session: OpenSession, ranked: ClusterNode[]): Promise<Peer> {
  const named = session.playbook.reference;
  const choices = named
    ? ranked.filter(({ name }) => name === named)
    : [...ranked.slice(0, referencesTried), ...ranked.filter(({ name }) => name === session.controlPlane.name)];
  if (named && choices.length === 0) {
    throw invalidInput(`The playbook's reference, ${named}, is not a Ready, released Node of this cluster.`, {
      code: 'reference-unusable',
      remedy: 'Name a healthy worker, or take `reference` out of the playbook.',
    });
  }
  let failure: unknown;
  for (const node of choices) {
    try {
      return { node, facts: await session.facts(node.name, { only: referenceFacts }) };
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure instanceof NodejoinError
    ? failure
    : new NodejoinError('The cluster has no Ready node to compare a new host with.', {
        code: 'reference-unusable',
        remedy: 'Bring an existing node back to Ready first.',
      });
}

/** The best node to compare with that can be logged in to. */
export function referenceFor(session: OpenSession, host: Likeness | undefined): Promise<Peer> {
  return bestReachable(session, rankReferences(session.cluster.nodes, host));
}

function rankPeers(nodes: ClusterNode[], host: Likeness | undefined, named: string | undefined): ClusterNode[] {
  return rankReferences(nodes, host).toSorted((a, b) => Number(b.name === named) - Number(a.name === named));
}

function likeTheBest(ranked: ClusterNode[]): ClusterNode[] {
  const [best] = ranked;
  return ranked.filter((node) => best && isLike(node, best)).slice(0, mostComparedPeers);
}

/** Those that a host will be compared with, unless it proves to be unlike most nodes. */
export function likelyPeers(nodes: ClusterNode[], { reference }: Playbook): string[] {
  return likeTheBest(rankPeers(nodes, undefined, reference)).map(({ name }) => name);
}

/** Side by side. One that cannot be logged in to is left out. */
async function readPeers(session: OpenSession, nodes: ClusterNode[]): Promise<Peer<ComparedFact>[]> {
  const [best] = nodes;
  const read = nodes.map(async (node) => {
    // Whatever else the run needs of it comes in the same round trip.
    const besides = node.name === session.controlPlane.name ? controlPlaneFacts : [];
    const facts = await session.facts(node.name, {
      only: [...(node === best ? referenceFacts : comparedFacts), ...besides],
    });
    return { node, facts };
  });
  return (await Promise.allSettled(read)).flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
}

/** The nodes to compare a host with. One that is the odd one out among them is not the reference, unless it was named. */
export async function peersFor(
  session: OpenSession,
  host: Likeness | undefined,
): Promise<{ reference: Peer; peers: Peer<ComparedFact>[] }> {
  const named = session.playbook.reference;
  const ranked = rankPeers(session.cluster.nodes, host, named);
  const alike = await readPeers(session, likeTheBest(ranked));
  const compared = alike.map((peer) => comparedPeer(peer, session.cluster));
  const odd = compared
    .filter((peer) => {
      const others = compared.filter((other) => other !== peer);
      return peer.name !== named && others.length > 1 && differencesOf(peer, others)[0]?.severity === 'error';
    })
    .map(({ name }) => name);
  const reference = await bestReachable(
    session,
    ranked.toSorted((a, b) => Number(odd.includes(a.name)) - Number(odd.includes(b.name))),
  );
  const others = alike.filter(({ node: { name } }) => name !== reference.node.name && !odd.includes(name));
  return { reference, peers: [reference, ...others].slice(0, mostComparedPeers) };
}

export async function controlPlanePeer(session: OpenSession, fallback: Peer): Promise<Peer<ControlPlaneFact>> {
  const { name } = session.controlPlane;
  const facts = await session.facts(name, { only: controlPlaneFacts });
  // An inventory may call a control-plane host by another name than its Node's.
  const node =
    session.node(name) ?? session.cluster.nodes.find(({ machineId }) => machineId === known(facts.system)?.machineId);
  return { node: node ?? { ...fallback.node, name, controlPlane: true }, facts };
}
