import { isIP } from 'node:net';
import type { FindingId } from '../findings/catalogue.js';
import type { ClusterSnapshot, Cni, CniServer } from '../model/cluster.js';
import { known } from '../model/fact.js';
import type { HostFacts } from '../model/facts.js';
import { problemOf, type Assessment, type Skip } from '../model/problem.js';
import { hostPort, isLoopback } from '../util/ip.js';
import { listOf } from '../util/text.js';
import { type End, type Result, withRetries } from './path.js';
import { dial, type Target } from './tcp.js';

export interface ApiTargets {
  /** What the kubelet will dial. Undefined where each node runs a balancer of its own. */
  endpoint: Target | undefined;
  /** What that balancer dials, and what pods reach through the `kubernetes` Service. */
  servers: Target[];
}

/** The engine writes the endpoint's name into the new host's /etc/hosts later, so a node's file says where it will lead. */
export function apiTargets(cluster: ClusterSnapshot, node: Pick<HostFacts, 'hostsFile'> | undefined): ApiTargets {
  const { host: name, port } = cluster.endpoint;
  const listed = known(node?.hostsFile)?.find(({ names }) => names.includes(name))?.address;
  const host = isIP(name) ? name : (listed ?? name);
  const servers = cluster.apiServers.map((server) => ({ host: server.address, port: server.port, tls: true }));
  const direct = servers.find((server) => server.host === host && server.port === port);
  return { endpoint: isLoopback(host) ? undefined : (direct ?? { host, port, tls: true }), servers };
}

const addressOf = ({ host, port }: Target): string => hostPort(host, port);

/** Which of the targets the host cannot connect to, in words too, and a skip under `id` for each that was not tried. */
async function tryAll(
  id: FindingId,
  from: End,
  targets: Target[],
  signal: AbortSignal,
): Promise<{ blocked: Target[]; evidence: string; skipped: Skip[] }> {
  const results = await withRetries(targets, signal, async (pending) => {
    const answers = await dial(from.shell, pending);
    return new Map(
      pending.map((target, index): [Target, Result] => {
        const answer = answers[index];
        if (answer?.status === 'refused') return [target, { status: 'blocked', detail: 'connection refused' }];
        if (answer && answer.status !== 'unresolved') return [target, answer];
        return [target, { status: 'untested', detail: `${from.name} cannot resolve that name yet` }];
      }),
    );
  });

  const having = (status: Result['status']): Target[] =>
    targets.filter((target) => results.get(target)?.status === status);
  const line = (target: Target): string => {
    const result = results.get(target);
    return `TCP from ${from.name} to ${addressOf(target)}: ${result && 'detail' in result ? result.detail : ''}`;
  };
  const blocked = having('blocked');
  const skipped = having('untested').map((target): Skip => ({ id, reason: `${line(target)}.` }));
  return { blocked, evidence: blocked.map(line).join('\n'), skipped };
}

async function testApi(from: End, { endpoint, servers }: ApiTargets, signal: AbortSignal): Promise<Assessment> {
  const targets = endpoint && !servers.includes(endpoint) ? [endpoint, ...servers] : servers;
  const { blocked, evidence, skipped } = await tryAll('api-unreachable', from, targets, signal);
  if (blocked.length === 0) return { problems: [], skipped };

  // One server of several may be down for maintenance.
  const fatal = blocked.some((target) => target === endpoint) || servers.every((server) => blocked.includes(server));
  const problem = problemOf('api-unreachable', {
    severity: fatal ? 'error' : 'warning',
    summary: `${from.name} cannot reach the Kubernetes API at ${listOf(blocked.map(addressOf))}.`,
    evidence,
    remedy: `Allow that traffic from ${from.address} in the security group or firewall, and check the route and controlPlaneEndpoint.`,
  });
  return { problems: [problem], skipped };
}

async function testCniServer(
  from: End,
  { title, port, addresses }: CniServer,
  signal: AbortSignal,
): Promise<Assessment> {
  const targets = addresses.filter((host) => host !== from.address).map((host) => ({ host, port, tls: false }));
  const { blocked, evidence, skipped } = await tryAll('cni-server-unreachable', from, targets, signal);
  if (blocked.length === 0) return { problems: [], skipped };
  const problem = problemOf('cni-server-unreachable', {
    severity: blocked.length === targets.length ? 'error' : 'warning',
    summary: `${from.name} cannot reach ${title} at ${listOf(blocked.map(addressOf))}, which its CNI needs.`,
    evidence,
    remedy: `Allow TCP ${port} from ${from.address} to the nodes, in the security group or firewall.`,
  });
  return { problems: [problem], skipped };
}

/** Connects to what a node's programs will: the API, and the CNI's own servers. */
export function testServers(
  from: End,
  api: ApiTargets,
  { servers = [] }: Cni,
  signal: AbortSignal,
): Promise<Assessment[]> {
  return Promise.all([testApi(from, api, signal), ...servers.map((server) => testCniServer(from, server, signal))]);
}
