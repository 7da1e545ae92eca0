import type { ProbeId } from './ids.js';
import { type Observation, notApplicable, skipped } from './observation.js';
import type { Sandbox } from './pods/site.js';
import { asFarAsReference, unlessShared } from './probes/compare.js';
import { meshIds, probeMesh } from './probes/mesh.js';
import type { PodProbe, Scene } from './probes/scene.js';
import type { Verification } from './verification.js';

/** The same probe, run on a healthy node. */
export interface Baseline {
  node: string;
  observation: Observation;
}

export interface PodRound {
  observations: Observation[];
  /** For each probe that failed. */
  baselines: Baseline[];
}

async function runCompared(
  { recent }: Verification,
  probe: PodProbe,
  own: Sandbox,
  peers: Sandbox[],
  scene: Scene,
): Promise<PodRound> {
  const onPeer = async (peer: Sandbox): Promise<Baseline> => ({
    node: peer.node,
    observation: await recent(`${peer.node} ${probe.id}`, () => probe.run(peer, scene, probe.id)),
  });
  const [reference] = peers;
  if (probe.whenPeersFail === 'optional') {
    // Side by side, since on an air-gapped cluster both wait for the same timeout.
    const [observation, baseline] = await Promise.all([
      probe.run(own, scene, probe.id),
      reference && onPeer(reference),
    ]);
    if (baseline) {
      return {
        observations: [asFarAsReference(observation, baseline.observation, baseline.node)],
        baselines: [baseline],
      };
    }
    const alone = notApplicable(probe.id, `there is no other node to compare with: ${observation.detail}`);
    return { observations: [observation.result === 'fail' ? alone : observation], baselines: [] };
  }
  const observation = await probe.run(own, scene, probe.id);
  const baselines = observation.result === 'fail' ? await Promise.all(peers.map(onPeer)) : [];
  const theirs = baselines.map((baseline) => baseline.observation);
  return { observations: [probe.whenPeersFail ? unlessShared(observation, theirs) : observation], baselines };
}

/** Every probe that is sent from or to a node's pod, all at once. `alone` says that the cluster has no other node. */
export async function probeFromPod(
  verification: Verification,
  own: Sandbox,
  peers: Sandbox[],
  scene: Scene,
  alone: boolean,
): Promise<PodRound> {
  const unpaired = (id: ProbeId): Observation =>
    alone ? notApplicable(id, 'there is no other healthy node') : skipped(id, 'no other node could run a probe pod');
  const [mesh, rounds] = await Promise.all([
    peers.length > 0 ? probeMesh(own, peers) : meshIds.map(unpaired),
    Promise.all(verification.podProbes.map((probe) => runCompared(verification, probe, own, peers, scene))),
  ]);
  return {
    observations: [...mesh, ...rounds.flatMap(({ observations }) => observations)],
    baselines: rounds.flatMap(({ baselines }) => baselines),
  };
}
