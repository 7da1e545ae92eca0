import { unique } from '../../util/collections.js';
import { familyOf } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import type { ProbeId } from '../ids.js';
import { type Attempt, type Observation, describe, observed, skipped } from '../observation.js';
import type { Sandbox } from '../pods/site.js';
import { echo, echoFullSize } from '../wire/sockets.js';
import { withinReach } from './scene.js';

export const meshIds: ProbeId[] = ['pod-outbound', 'pod-inbound', 'pod-mtu'];

/** Something that a pod and a peer's pod do together. */
type Trial = (own: Sandbox, peer: Sandbox) => Promise<Attempt[]>;

function smallEchoes(from: Sandbox, to: Sandbox, subject: string): Promise<Attempt[]> {
  return Promise.all(
    withinReach(from, to.addresses).flatMap((address) =>
      (['udp', 'tcp'] as const).map(async (via) => {
        const { ending, note } = await echo(from.from, via, address);
        return { subject, via, family: familyOf(address), ending, note };
      }),
    ),
  );
}

function largeEchoes(from: Sandbox, to: Sandbox, subject: string): Promise<Attempt[]> {
  return Promise.all(
    withinReach(from, to.addresses).map(async (address): Promise<Attempt> => {
      const family = familyOf(address);
      if (!from.mtu) return { subject, family, ending: 'error', note: `the MTU of the pod on ${from.node} is unknown` };
      const { ending, note } = await echoFullSize(from.from, address, from.mtu);
      return { subject, family, ending, note: `${from.mtu} bytes from ${from.node}, ${note}` };
    }),
  );
}

const outbound: Trial = (own, peer) => smallEchoes(own, peer, peer.node);
const inbound: Trial = (own, peer) => smallEchoes(peer, own, peer.node);
const fullSize: Trial = async (own, peer) =>
  (await Promise.all([largeEchoes(own, peer, peer.node), largeEchoes(peer, own, peer.node)])).flat();

/** A failure with a peer is not this node's if every other peer has the same one with it. */
async function trialWith(
  trial: Trial,
  own: Sandbox,
  peer: Sandbox,
  peers: Sandbox[],
): Promise<(Attempt & { excused: boolean })[]> {
  const attempts = await trial(own, peer);
  const others = attempts.some(({ ending }) => ending !== 'ok') ? peers.filter((other) => other !== peer) : [];
  const baselines = await Promise.all(others.map((other) => trial(other, peer)));
  const isShared = ({ via, family, ending }: Attempt): boolean =>
    baselines.length > 0 &&
    baselines.every((tried) => tried.some((it) => it.via === via && it.family === family && it.ending === ending));
  return attempts.map((attempt) => ({ ...attempt, excused: attempt.ending !== 'ok' && isShared(attempt) }));
}

async function probe(
  id: ProbeId,
  trial: Trial,
  own: Sandbox,
  partners: Sandbox[],
  peers: Sandbox[],
  success: string,
): Promise<Observation> {
  const attempts = (await Promise.all(partners.map((peer) => trialWith(trial, own, peer, peers)))).flat();
  const counted = attempts.filter(({ excused }) => !excused);
  const excused = attempts.filter((attempt) => attempt.excused);
  const sound = unique(counted.map(({ subject }) => subject)).filter(
    (node) => !excused.some((it) => it.subject === node),
  );
  if (excused.length > 0 && sound.length === 0 && counted.every(({ ending }) => ending === 'ok')) {
    return { ...observed(id, attempts, ''), waived: true };
  }
  const aside = excused.length > 0 ? ` (other nodes fail alike with ${describe(excused)})` : '';
  return observed(id, counted, `${success} ${listOf(sound)}${aside}`);
}

/** Pod-to-pod probes between a node's probe pod and those of its peers. */
export async function probeMesh(own: Sandbox, peers: Sandbox[]): Promise<Observation[]> {
  const small = await Promise.all([
    probe('pod-outbound', outbound, own, peers, peers, 'UDP and TCP reached a pod on'),
    probe('pod-inbound', inbound, own, peers, peers, 'UDP and TCP came from a pod on'),
  ]);
  // A large packet says something about its size only where a small one gets through.
  const reached = peers.filter((peer) =>
    small.every(({ attempts }) => {
      const datagrams = attempts.filter(({ subject, via }) => subject === peer.node && via === 'udp');
      return datagrams.length > 0 && datagrams.every(({ ending }) => ending === 'ok');
    }),
  );
  if (reached.length === 0) {
    const waived = small.some((observation) => observation.waived);
    return [...small, { ...skipped('pod-mtu', 'small packets do not get through either'), waived }];
  }
  return [...small, await probe('pod-mtu', fullSize, own, reached, peers, `${own.mtu}-byte packets went to and from`)];
}
