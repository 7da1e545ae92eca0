import type { ProbeId } from './ids.js';
import { isProved, notApplicable, observed, skipped, type Attempt, type Observation } from './observation.js';
import type { Peers } from './peers.js';
import type { Sandbox } from './pods/site.js';
import { asFarAsPeers, besidePeers, mostWitnesses, unlessShared, type Baseline } from './probes/compare.js';
import { lostPeersIn, meshIds, probeMesh } from './probes/mesh.js';
import type { PodProbe, Scene } from './probes/scene.js';
import type { Verification } from './verification.js';

export interface PodRound {
  observations: Observation[];
  /** For each probe that failed. */
  baselines: Baseline[];
}

const triesPastLostPeer = 8;

async function runCompared(
  { recent, session }: Verification,
  probe: PodProbe,
  own: Sandbox,
  witnesses: () => Promise<Sandbox[]>,
  scene: Scene,
): Promise<PodRound> {
  const onPeer = async (peer: Sandbox): Promise<Baseline> => ({
    node: peer.node,
    observation: await recent(`${peer.node} ${probe.id}`, () => probe.run(peer, scene, probe.id)),
  });
  const onPeers = async (): Promise<Baseline[]> => Promise.all((await witnesses()).map(onPeer));
  if (probe.whenPeersFail !== 'optional') {
    const observation = await probe.run(own, scene, probe.id);
    const baselines = observation.result === 'fail' ? await onPeers() : [];
    const theirs = baselines.map((baseline) => baseline.observation);
    return { observations: [probe.whenPeersFail ? unlessShared(observation, theirs) : observation], baselines };
  }
  const [observation, baselines] = await besidePeers(probe.run(own, scene, probe.id), onPeers);
  if (observation.result !== 'fail') return { observations: [observation], baselines };
  const alone = notApplicable(probe.id, `there is no other node to compare with: ${observation.detail}`);
  return {
    observations: [baselines[0] ? asFarAsPeers(observation, baselines, session.cluster.nodes) : alone],
    baselines,
  };
}

/** Services send a share of all queries to the DNS pod of a broken peer. The node need only reach the others. */
async function pastLostPeers(probe: PodProbe, own: Sandbox, scene: Scene): Promise<Observation> {
  const runs = await Promise.all(Array.from({ length: triesPastLostPeer }, () => probe.run(own, scene, probe.id)));
  const attempts = runs.flatMap((run) => run.attempts);
  const gotThrough = ({ subject, via, family }: Attempt): boolean =>
    attempts.some((it) => it.ending === 'ok' && it.subject === subject && it.via === via && it.family === family);
  const counted = attempts.filter((attempt) => attempt.ending === 'ok' || !gotThrough(attempt));
  return (
    runs.find(({ result }) => result === 'pass') ??
    observed(probe.id, counted, 'answered, but for the tries that went to a broken peer')
  );
}

/** Every probe that is sent from or to a node's pod, all at once. `others` are the peers' pods that run. */
export async function probeFromPod(
  verification: Verification,
  own: Sandbox,
  peers: Pick<Peers, 'names' | 'sibling'>,
  others: Sandbox[],
  scene: Scene,
): Promise<PodRound> {
  const unpaired = (id: ProbeId): Observation =>
    peers.names[0]
      ? skipped(id, 'no other node could run a probe pod')
      : notApplicable(id, 'there is no other healthy node');
  const mesh = others[0]
    ? probeMesh(own, others, (node) => peers.sibling(node))
    : Promise.resolve(meshIds.map(unpaired));
  const lost = mesh.then(lostPeersIn);
  // A witness is believed only once its own pods have been seen to work.
  const witnesses = (): Promise<Sandbox[]> =>
    lost.then((names) => others.filter(({ node }) => !names.includes(node)).slice(0, mostWitnesses));
  async function run(probe: PodProbe): Promise<PodRound> {
    const [round, broken] = await Promise.all([runCompared(verification, probe, own, witnesses, scene), lost]);
    const dnsPods = scene.dnsPods.filter(({ node }) => !broken.includes(node));
    const isLame = dnsPods.length < scene.dnsPods.length && dnsPods.some(({ ready }) => ready);
    if (!isLame || round.observations.every(isProved)) return round;
    const again = await pastLostPeers(probe, own, { ...scene, dnsPods });
    return again.result === 'pass' ? { observations: [again], baselines: [] } : round;
  }
  const [observations, ...rounds] = await Promise.all([mesh, ...verification.podProbes.map(run)]);
  return {
    observations: [...observations, ...rounds.flatMap((round) => round.observations)],
    baselines: rounds.flatMap(({ baselines }) => baselines),
  };
}
