import { isIP } from 'node:net';
import { isKnownCni } from '../cni/profiles.js';
import type { FindingId } from '../findings/catalogue.js';
import type { Transport } from '../model/cluster.js';
import { messageOf } from '../model/errors.js';
import type { Candidate, EngineTraits } from '../model/plan.js';
import type { Skip, Assessment } from '../model/problem.js';
import type { Session } from '../model/session.js';
import { unique } from '../util/collections.js';
import { mapBounded } from '../util/concurrency.js';
import { familyOf, inCidr } from '../util/ip.js';
import { testDatagrams } from './datagrams.js';
import { explain, firewallFacts, type EndFacts } from './explain.js';
import type { End, Path, Result } from './path.js';
import { choosePeers, subnetOf } from './peers.js';
import { type Failure, judgePaths } from './problems.js';
import { noDrops, strangerDrops } from './receiver.js';
import { type ApiTargets, apiTargets, testServers } from './servers.js';
import { testTcp } from './tcp.js';

/** Bounds the processes that one command starts on a node that is serving workloads. */
const hostsPerBatch = 25;

const findingIds: FindingId[] = ['api-unreachable', 'kubelet-port-blocked', 'overlay-blocked'];

interface NewHost extends End {
  candidate: Candidate;
}

/** What all the batches of a call share. */
interface Survey {
  session: Session;
  traits: EngineTraits;
  peers: End[];
  api: ApiTargets;
}

/** Gives the reason when there is no logging in. */
async function reach(session: Session, name: string, address: string): Promise<End | string> {
  if (!isIP(address)) return `${name} has no IP address`;
  try {
    return { name, address, shell: await session.shell(name) };
  } catch (error) {
    return messageOf(error).replace(/\.$/, '');
  }
}

function failuresOf(results: Map<Path, Result>, transport?: Transport): Failure[] {
  return [...results].flatMap(([path, result]) => (result.status === 'open' ? [] : [{ path, transport, result }]));
}

function sameFamily(a: End, b: End): boolean {
  return familyOf(a.address) === familyOf(b.address);
}

async function testTransport({ session, peers }: Survey, hosts: NewHost[], transport: Transport): Promise<Failure[]> {
  const inward = hosts.flatMap((to) => {
    const exempt = transport.acrossSubnetsOnly ? subnetOf(to.candidate) : undefined;
    return peers
      .filter((peer) => sameFamily(peer, to) && !(exempt && inCidr(peer.address, exempt)))
      .map((from): Path => ({ from, to, wire: transport }));
  });
  const outward = inward.map(({ from, to, wire }): Path => ({ from: to, to: from, wire }));
  const { stop } = session.run;
  if (transport.protocol === 'tcp')
    return failuresOf(await testTcp([...inward, ...outward], transport.port, stop), transport);
  // Inward first: one outward IPIP packet would open a stateful firewall for the answer.
  return [
    ...failuresOf(await testDatagrams(inward, transport, noDrops, stop), transport),
    ...failuresOf(
      await testDatagrams(outward, transport, strangerDrops(session.cluster.cni, transport), stop),
      transport,
    ),
  ];
}

/** One transport after another, because they may share a counter. */
async function testOverlay(survey: Survey, hosts: NewHost[], protocols: Transport['protocol'][]): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const transport of survey.session.cluster.cni.transports) {
    if (protocols.includes(transport.protocol)) failures.push(...(await testTransport(survey, hosts, transport)));
  }
  return failures;
}

async function testKubeletPort({ session, peers }: Survey, hosts: NewHost[]): Promise<Failure[]> {
  const from = peers.find(({ name }) => name === session.controlPlane.name);
  const port = session.cluster.nodes.find(({ name }) => name === from?.name)?.kubeletPort;
  if (!from || !port) return [];
  const paths = hosts.map((to): Path => ({ from, to, wire: { protocol: 'tcp', port } }));
  return failuresOf(await testTcp(paths, port, session.run.stop));
}

/** What there was no node to test against. */
function gaps({ session, peers }: Survey, host: End): Skip[] {
  const overlay = (reason: string): Skip[] => [{ id: 'overlay-blocked', reason }];
  const { cni } = session.cluster;
  return [
    ...(peers.some((peer) => peer.name === session.controlPlane.name)
      ? []
      : [{ id: 'kubelet-port-blocked' as const, reason: 'There is no control-plane Node to connect from.' }]),
    ...(isKnownCni(cni) ? [] : overlay("The cluster's CNI is not one that nodejoin knows.")),
    ...(isKnownCni(cni) &&
    !cni.transports.some(({ protocol, acrossSubnetsOnly }) => protocol !== 'tcp' && !acrossSubnetsOnly)
      ? overlay(
          "Pod traffic goes between nodes with no tunnel. Whether the network carries pods' addresses shows only after the join.",
        )
      : []),
    ...(cni.transports.length > 0 && !peers.some((peer) => sameFamily(peer, host))
      ? overlay(`There is no node to exchange packets with ${host.address}.`)
      : []),
  ];
}

async function testBatch(survey: Survey, hosts: NewHost[]): Promise<[string, Assessment][]> {
  const { session, traits } = survey;
  // The TCP tests take turns, since they read the same counter.
  const overTcp = async (): Promise<{ failures: Failure[]; api: Assessment[][] }> => ({
    failures: [...(await testKubeletPort(survey, hosts)), ...(await testOverlay(survey, hosts, ['tcp']))],
    api: await Promise.all(hosts.map((host) => testServers(host, survey.api, session.cluster.cni, session.run.stop))),
  });
  const [{ api, ...tcp }, datagrams] = await Promise.all([overTcp(), testOverlay(survey, hosts, ['udp', 'ip'])]);

  const failures = [...tcp.failures, ...datagrams];
  const facts = new Map<End, EndFacts | undefined>(hosts.map((host) => [host, host.candidate.facts]));
  const suspects = failures.flatMap(({ path, result }) => (result.status === 'blocked' ? [path.from, path.to] : []));
  await mapBounded(
    unique(suspects).filter((end) => !facts.has(end)),
    async (end) => facts.set(end, await session.facts(end.name, { only: firewallFacts }).catch(() => undefined)),
  );

  return hosts.map((host, index) => {
    const own = failures.filter(({ path }) => path.from === host || path.to === host);
    const judged = judgePaths(
      host,
      own.map((failure) => explain(failure, host, (end) => facts.get(end), traits)),
    );
    const all = [...(api[index] ?? []), judged, { problems: [], skipped: gaps(survey, host) }];
    return [host.name, { problems: all.flatMap((it) => it.problems), skipped: all.flatMap((it) => it.skipped) }];
  });
}

/** Tries, with real packets, the paths that each host will need as a node. It leaves nothing on any machine. */
export async function testReachability(
  session: Session,
  hosts: Candidate[],
  traits: EngineTraits,
): Promise<Map<string, Assessment>> {
  const assessments = new Map<string, Assessment>();
  if (hosts.length === 0) return assessments;
  const { cluster, controlPlane } = session;

  const nodes = choosePeers(cluster, controlPlane.name, hosts);
  const [reached, controlPlaneFacts, ends] = await Promise.all([
    mapBounded(nodes, ({ name, addresses: [address = ''] }) => reach(session, name, address)),
    session.facts(controlPlane.name, { only: ['hostsFile'] }).catch(() => undefined),
    mapBounded(hosts, async (candidate) => ({
      candidate,
      end: await reach(session, candidate.spec.name, candidate.spec.internalAddress),
    })),
  ]);
  const reachable = ends.flatMap(({ candidate, end }): NewHost[] => {
    if (typeof end !== 'string') return [{ ...end, candidate }];
    const skipped = findingIds.map((id) => ({ id, reason: `${end}.` }));
    assessments.set(candidate.spec.name, { problems: [], skipped });
    return [];
  });
  const peers = reached.filter((peer) => typeof peer !== 'string');
  const missing = reached.flatMap((peer, index): Skip[] =>
    typeof peer === 'string' && cluster.cni.transports.length > 0
      ? [{ id: 'overlay-blocked', reason: `The paths to and from ${nodes[index]?.name} were not tested: ${peer}.` }]
      : [],
  );

  const survey = { session, traits, peers, api: apiTargets(cluster, controlPlaneFacts) };
  for (let start = 0; start < reachable.length; start += hostsPerBatch) {
    for (const [name, { problems, skipped }] of await testBatch(
      survey,
      reachable.slice(start, start + hostsPerBatch),
    )) {
      assessments.set(name, { problems, skipped: [...skipped, ...missing] });
    }
  }
  return assessments;
}
