import type { Event, Pod } from 'kubernetes-types/core/v1.js';
import type { DnsPod } from '../model/cluster.js';
import { hasCode, NodejoinError, messageOf } from '../model/errors.js';
import type { NodeView } from './cluster-reader.js';
import { type SystemPod, systemPodsOf, troubleOf } from './node-pods.js';
import { type Observation, failed, isProved, passed, skipped } from './observation.js';
import type { Subject } from './peers.js';
import { probeFromPod } from './pod-round.js';
import { type Sandbox, hasEnded } from './pods/site.js';
import { probeBgp, type Routing } from './probes/bgp.js';
import { probeForwarding, probeKubeletPort, probePaths, probeRegistries } from './probes/host.js';
import type { Baseline } from './probes/compare.js';
import { judgePeersIntact } from './probes/intact.js';
import { probeWorkloads } from './probes/workloads.js';
import { judgeAddress, judgeReady, judgeSystemPods, podRangesOf } from './probes/node.js';
import type { Scene } from './probes/scene.js';
import type { Verification } from './verification.js';

/** One pass over all the probes of a node. */
export interface Round {
  node: NodeView;
  pods: Pod[];
  system: SystemPod[];
  dnsPods: DnsPod[];
  observations: Observation[];
  baselines: Baseline[];
  sandbox?: Sandbox;
  peers: Sandbox[];
  /** The probe pod ran, and then did not. */
  sandboxDied: boolean;
  /** What the kubelet said of a probe pod that does not run. */
  podWarnings: Event[];
  routing?: Routing;
  /** What kept probes from being sent at all. */
  obstacle?: NodejoinError;
}

/** How long one round waits for something that is starting, before it looks at everything else again. */
export const sliceMs = 2500;

type PodSide = Pick<Round, 'observations' | 'baselines' | 'sandbox' | 'peers' | 'sandboxDied' | 'podWarnings'>;

const noPod: PodSide = { observations: [], baselines: [], peers: [], sandboxDied: false, podWarnings: [] };

async function whyNoSandbox({ reader }: Verification, { name, site }: Subject): Promise<PodSide> {
  const { pod } = site;
  const warnings = await reader.warningsFrom(name);
  const podWarnings = warnings.filter(({ involvedObject }) => pod && involvedObject.uid === pod.metadata?.uid);
  const warning = podWarnings.at(-1)?.message;
  const said = warning ?? (pod && troubleOf(pod));
  const detail = warning ?? `the probe pod is ${said ?? 'gone'}`;
  const pending = podWarnings.length === 0 && !hasEnded(pod);
  // A pod that the kubelet turned away has a reason; one that ran and stopped has none.
  const sandboxDied = hasEnded(pod) && !pod?.status?.reason;
  return { ...noPod, observations: [{ ...failed('pod-start', detail), said, pending }], podWarnings, sandboxDied };
}

export async function podSide(
  verification: Verification,
  subject: Subject,
  node: NodeView,
  scene: Scene,
): Promise<PodSide> {
  const { site, peers } = subject;
  try {
    const [sandbox, others] = await Promise.all([site.sandbox(() => Date.now() + sliceMs), peers.sandboxes()]);
    if (!sandbox) return { ...(await whyNoSandbox(verification, subject)), peers: others };
    verification.session.run.log(
      `${node.name}: probe pods run on ${[sandbox, ...others].map((it) => it.node).join(', ')}`,
    );
    const [{ observations, baselines }, workloads] = await Promise.all([
      probeFromPod(verification, sandbox, peers, others, scene),
      verification.reader.podsOn(node.name).then((pods) => probeWorkloads(sandbox.host.from, pods)),
    ]);
    const intact = judgePeersIntact(node, scene.cluster, observations);
    if (!(await site.isReported(Date.now() + sliceMs)))
      return { ...(await whyNoSandbox(verification, subject)), peers: others };
    const started = passed('pod-start', `${site.pod?.metadata?.name} started and stayed up`);
    const peerAddresses = others[0]?.addresses ?? [];
    const address = judgeAddress(podRangesOf(scene.cluster, node, peerAddresses), sandbox.addresses, peerAddresses);
    return {
      ...noPod,
      observations: [started, address, workloads, intact, ...observations],
      baselines,
      sandbox,
      peers: others,
    };
  } catch (error) {
    if (!hasCode(error, 'sandbox-gone')) throw error;
    return { ...noPod, observations: [failed('pod-start', messageOf(error))], sandboxDied: true };
  }
}

export async function runRound(verification: Verification, subject: Subject, last: Round | undefined): Promise<Round> {
  const { session, reader, starting } = verification;
  const { name } = subject;
  const [reference] = subject.peers.names;
  const fresh = starting || last !== undefined;
  let obstacle: NodejoinError | undefined;

  /** A host that cannot be reached spoils only the probes that need it. */
  async function orElse<T>(work: Promise<T>, fallback: T): Promise<T> {
    try {
      return await work;
    } catch (error) {
      session.run.stop.throwIfAborted();
      if (!(error instanceof NodejoinError)) throw error;
      obstacle ??= error;
      return fallback;
    }
  }

  async function readiness(seen: NodeView): Promise<NodeView> {
    if (seen.ready || !starting) return seen;
    await reader.awaitReady(name, sliceMs);
    return reader.node(name, true);
  }

  const [seen, scene] = await Promise.all([reader.node(name, fresh), verification.scene(reference ?? name, fresh)]);
  const knownRegistries = last?.observations.find((it) => it.id === 'registries' && isProved(it));
  const [node, pods, kubelet, forwarding, bgp, registries, paths, fromPod] = await Promise.all([
    readiness(seen),
    reader.podsOn(name),
    orElse(probeKubeletPort(verification, seen), undefined),
    orElse(probeForwarding(verification, subject), undefined),
    orElse(probeBgp(verification, subject), undefined),
    knownRegistries ?? orElse(probeRegistries(verification, subject, last !== undefined), undefined),
    orElse(probePaths(verification, subject), []),
    orElse(podSide(verification, subject, seen, scene), noPod),
  ]);
  const system = systemPodsOf(session.cluster, node, pods, reference ? await reader.podsOnPeer(reference) : undefined);
  const made = [
    judgeReady(node),
    judgeSystemPods(system),
    kubelet,
    forwarding,
    bgp?.observation,
    registries,
    ...paths,
    ...fromPod.observations,
  ];
  const observations = verification.ids
    .filter((id) => !id.startsWith('job:'))
    .map((id) => made.find((it) => it?.id === id) ?? skipped(id, obstacle?.message ?? 'the probe pod does not run'));
  return { ...fromPod, node, pods, system, dnsPods: scene.dnsPods, observations, obstacle, routing: bgp?.routing };
}
