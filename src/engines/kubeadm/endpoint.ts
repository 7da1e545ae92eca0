import { setTimeout as sleep } from 'node:timers/promises';
import type { Joiner } from '../../model/engine.js';
import { NodejoinError } from '../../model/errors.js';
import { need } from '../../model/fact.js';
import type { Peer } from '../../model/plan.js';
import { problemOf, type Problem } from '../../model/problem.js';
import type { Session } from '../../model/session.js';
import type { Shell } from '../../model/shell.js';
import { sendFiles } from '../../transfer/send.js';
import { unique } from '../../util/collections.js';
import { hostPort, isLoopback } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { readHosts, repointPods, writeHosts } from '../hosts-file.js';
import { addressesOf, withAddresses, withBlock, withCompleteBlock, withoutPins } from '../hosts-text.js';
import { apiRefusal } from '../reach-api.js';
import type { Blueprint } from './blueprint.js';
import { haproxyFiles } from './kubelet-files.js';

const haproxyStartMs = 60_000;

/** Empty where the name is in DNS, or is an address. */
function addressesOn({ facts }: Peer, name: string): string[] {
  return unique(
    need(facts.hostsFile)
      .filter(({ names }) => names.includes(name))
      .map(({ address }) => address),
  );
}

async function answers({ cluster }: Session, shell: Shell, address: string): Promise<boolean> {
  return (await apiRefusal(shell, address, cluster.endpoint.port)) === undefined;
}

/** The reference's own way to the API if that works from here, else a control-plane host that answers. */
async function liveAddress(session: Session, shell: Shell, theirs: string[]): Promise<string> {
  const { nodes, apiServers, endpoint } = session.cluster;
  const answering = nodes.find(({ name }) => name === session.controlPlane.name)?.addresses ?? [];
  const candidates = unique([...theirs, ...answering, ...apiServers.map(({ address }) => address)]).filter(
    (address) => !isLoopback(address),
  );
  for (const address of candidates) if (await answers(session, shell, address)) return address;
  throw new NodejoinError(`${shell.name} cannot reach the API on port ${endpoint.port} of ${listOf(candidates)}.`, {
    code: 'api-unreachable',
    remedy: `Let ${shell.name} through to TCP port ${endpoint.port} there, then run the same command again.`,
  });
}

/** /etc/hosts as kk writes it: its block of hosts where there is a KubeKey config, and names that the reference pins. */
export function hostsTextFor(
  text: string,
  session: Pick<Session, 'config' | 'cluster'>,
  { spec, reference }: Joiner,
): string {
  const { config, cluster } = session;
  let result = text.replace(/^(127\.0\.1\.1[ \t]+)(.*)$/m, (line, start: string, names: string) =>
    names.split(/\s+/).includes(spec.name) ? line : `${start}${spec.name} ${names}`,
  );
  if (config) {
    const self = { ...spec, ...spec.login, roles: [], line: 0 };
    const hosts = [...config.hosts.filter(({ name }) => name !== spec.name), self];
    result = withCompleteBlock(withBlock(result), { ...config, hosts }, cluster.domain);
  }
  const registries = cluster.daemonSets.flatMap(({ images }) => images.map((image) => image.split(/[/:]/)[0] ?? ''));
  for (const name of unique([spec.name, ...registries])) {
    const addresses =
      name === spec.name
        ? [spec.internalAddress]
        : addressesOn(reference, name).filter((address) => !isLoopback(address));
    if (addressesOf(result, name).length === 0) result = withAddresses(result, name, addresses);
  }
  return result;
}

/** Makes the API's name work for the join. A local haproxy cannot serve it: that runs only once the kubelet does. */
export async function prepareEndpoint(session: Session, shell: Shell, joiner: Joiner): Promise<void> {
  const { host } = session.cluster.endpoint;
  const theirs = addressesOn(joiner.reference, host);
  const [{ text }, address] = await Promise.all([
    readHosts(shell),
    theirs.length > 0 && liveAddress(session, shell, theirs),
  ]);
  const named = hostsTextFor(withoutPins(text), session, joiner);
  const wanted = address ? withAddresses(named, host, [address]) : named;
  if (wanted !== text) await writeHosts(shell, wanted);
}

/** Points the API's name where the reference points it, once that answers. */
export async function settleEndpoint(
  session: Session,
  shell: Shell,
  joiner: Joiner,
  blueprint: Blueprint,
): Promise<Problem[]> {
  const { host, port } = session.cluster.endpoint;
  const theirs = addressesOn(joiner.reference, host);
  const [target] = theirs;
  if (!target) return [];
  const { text } = await readHosts(shell);
  const [current = ''] = addressesOf(text, host);
  const balanced = blueprint.haproxy.length > 0;
  const unbalanced = (evidence: string): Problem[] => [
    problemOf('endpoint-not-balanced', {
      summary: `${shell.name} reaches the API through ${current} alone.`,
      evidence,
      remedy: `Once the balancer answers there, point ${host} at it in /etc/hosts on ${shell.name}.`,
    }),
  ];
  if (!balanced && session.config?.settings.internalLoadbalancer === 'haproxy') {
    return unbalanced(
      `The config asks for a local haproxy, and ${blueprint.node} has none to copy; kk add nodes installs one.`,
    );
  }
  if (!balanced && (theirs.includes(current) || isLoopback(target))) return [];
  const address = balanced ? '127.0.0.1' : target;
  // An earlier run may have been cut off before it got to the pods.
  if (current === address) return repointPods(shell, host, 'all').then(() => []);

  // Not before the join: a placeholder Node has room for no pod, and a kubelet never retries one that it has refused.
  await sendFiles(shell, haproxyFiles(blueprint), { backup: { runId: session.run.id } });
  const deadline = Date.now() + (balanced ? haproxyStartMs : 0);
  while (!(await answers(session, shell, address))) {
    if (Date.now() >= deadline)
      return unbalanced(`${blueprint.node} uses ${hostPort(address, port)}, which does not answer on ${shell.name}.`);
    await sleep(300, undefined, { signal: session.run.stop });
  }
  await writeHosts(shell, withAddresses(text, host, [address]));
  await repointPods(shell, host, 'all');
  return [];
}
