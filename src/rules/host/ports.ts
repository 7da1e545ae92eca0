import { profileOf } from '../../cni/profiles.js';
import { components } from '../../leftovers/components.js';
import { need } from '../../model/fact.js';
import type { Listener } from '../../model/facts.js';
import type { HostContext } from '../../model/plan.js';
import { unique } from '../../util/collections.js';
import { hostPort } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import type { Rules } from '../rule.js';
import { isClusterLink } from './node-link.js';

interface Need {
  user: string;
  protocol: 'tcp' | 'udp';
  port: number;
  /** Left out where it binds every address. */
  address?: string;
}

function needsOf({ cluster, reference, config }: HostContext): Need[] {
  const tcp = (user: string, port: number, address?: string): Need => ({ user, protocol: 'tcp', port, address });
  const needs = [tcp('the kubelet', reference.node.kubeletPort), tcp('the kubelet', 10248, '127.0.0.1')];
  if (cluster.proxyMode) needs.push(tcp('kube-proxy', 10256), tcp('kube-proxy', 10249, '127.0.0.1'));
  for (const { port, address } of profileOf(cluster.cni).ports ?? []) needs.push(tcp(cluster.cni.name, port, address));
  for (const { title, port, roams } of cluster.cni.servers ?? []) if (roams) needs.push(tcp(title, port));
  for (const transport of cluster.cni.transports) {
    if (transport.protocol !== 'ip') needs.push({ ...transport, user: cluster.cni.name });
  }
  const { nodeLocal } = cluster.dns;
  if (nodeLocal) {
    const dns = tcp('nodelocaldns', 53, nodeLocal);
    needs.push(dns, { ...dns, protocol: 'udp' }, tcp('nodelocaldns', 9254, nodeLocal), tcp('nodelocaldns', 9253));
  }
  if (config?.settings.internalLoadbalancer === 'haproxy') {
    needs.push(tcp("the API's haproxy", cluster.endpoint.port, '127.0.0.1'), tcp("the API's haproxy", 8081));
  }
  return needs;
}

export const nodeProcesses = ['kubelet', 'kube-proxy', 'node-cache', ...components.flatMap((it) => it.daemons ?? [])];

/** What an earlier join left listening goes with the cleaning, or blocks the host under another id. */
function isLeftover({ host: { facts } }: HostContext, { process, protocol, ofPod }: Listener): boolean {
  if (process === null) {
    const links = need(facts.network).links;
    return (
      protocol === 'udp' &&
      links.some((link) => isClusterLink(link, links) && /vxlan|geneve|wireguard/.test(link.kind ?? ''))
    );
  }
  const hasPods = need(facts.leftovers).containers.length > 0;
  const ofHost = need(facts.leftovers).hostDaemons.includes(process);
  return (
    nodeProcesses.includes(process) ||
    (hasPods && !ofHost && (ofPod ?? ['bird', 'haproxy', 'coredns'].includes(process)))
  );
}

export const portInUse: Rules = {
  'port-in-use'(context) {
    const needs = needsOf(context);
    const taken = need(context.host.facts.listeners).flatMap((listener) => {
      const { protocol, port, address, process } = listener;
      const wanted = needs.find(
        (it) =>
          it.protocol === protocol && it.port === port && (address === '*' || (it.address ?? address) === address),
      );
      if (!wanted || isLeftover(context, listener)) return [];
      return {
        port: `${protocol.toUpperCase()} ${port}`,
        detail: `${process ?? 'the kernel'} holds ${protocol} ${hostPort(address, port)}, which ${wanted.user} needs`,
      };
    });
    if (taken.length === 0) return undefined;
    const ports = unique(taken.map(({ port }) => port));
    return {
      summary: `${listOf(ports)} ${ports.length > 1 ? 'are' : 'is'} taken by another program.`,
      evidence: unique(taken.map(({ detail }) => detail)).join('; '),
    };
  },
};
