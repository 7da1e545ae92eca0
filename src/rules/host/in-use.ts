// A mistyped address reaches some other machine, which a join would rename, open up and fill with pods.
import { known, need } from '../../model/fact.js';
import type { Listener } from '../../model/facts.js';
import type { HostContext } from '../../model/plan.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import type { Rules } from '../rule.js';
import { nodeProcesses } from './ports.js';

/** What listens on a machine that has no job yet. `ss` cuts a name at 15 characters; `master` is Postfix. */
const idleProcesses = new Set([
  ...['sshd', 'systemd', 'systemd-resolve', 'rpcbind', 'rpc.statd', 'master', 'exim4', 'sendmail', 'cupsd', 'dnsmasq'],
  ...['containerd', 'dockerd', 'cri-dockerd', 'node_exporter', 'prometheus-node', 'zabbix_agentd', 'zabbix_agent2'],
  ...nodeProcesses,
]);

/** SQL Server, Oracle, NFS, MySQL, PostgreSQL, Redis, Elasticsearch and MongoDB. */
const dataPorts = [1433, 1521, 2049, 3306, 5432, 6379, 9200, 27017];
const firstRandomPort = 32768;

function isService({ protocol, address, port, process, ofPod }: Listener): boolean {
  // An earlier join's pods are leftovers.
  if (protocol !== 'tcp' || ofPod) return false;
  if (dataPorts.includes(port)) return true;
  // Agents talk to themselves on loopback.
  return process !== null && !idleProcesses.has(process) && !/^127\.|^::1$/.test(address);
}

function isAlike(one: Listener, other: Listener): boolean {
  const samePort = one.port === other.port || Math.min(one.port, other.port) >= firstRandomPort;
  return one.process === other.process && samePort && !other.ofPod;
}

const firstLabel = (name: string): string => name.toLowerCase().replace(/\..*/, '');

export const hostInUse: Rules<Pick<HostContext, 'host' | 'reference'>> = {
  'host-in-use'({ host: { spec, facts, state, isBegun }, reference }) {
    // This was asked before the first change. A service that has come since may be a hook's.
    if (isBegun || state === 'half-joined') return undefined;
    const { hostname } = need(facts.system);
    const remedy = `Check the address of ${spec.name}. If this is the machine that you mean, run again with --skip host-in-use.`;
    if (spec.isBastion) {
      return {
        summary: `${spec.login.address} is the machine that nodejoin runs on.`,
        evidence: `It calls itself ${hostname}, and has this machine's running kernel and network stack.`,
        remedy,
      };
    }
    if (firstLabel(hostname) === firstLabel(spec.name)) return undefined;
    const otherName = `${spec.login.address} calls itself ${hostname}, not ${spec.name}`;
    // It is on a busy server that listing the sockets runs out of time.
    if ('unknown' in facts.listeners) {
      const evidence = `What listens there could not be read: ${facts.listeners.unknown}`;
      return { summary: `${otherName}, and may have a job of its own.`, evidence, remedy };
    }
    const peers = known(reference.facts.listeners);
    const own = need(facts.listeners)
      .filter(isService)
      .filter((listener) => !peers?.some((other) => isAlike(listener, other)));
    if (own.length === 0) return undefined;
    const services = unique(own.map(({ process, port }) => `${process ?? 'the kernel'} on port ${port}`));
    return {
      summary: `${otherName}, and has a job of its own.`,
      evidence: `It runs ${listOf(services, 6)}, which ${reference.node.name} ${peers ? 'does not' : 'is not known to'}.`,
      remedy,
    };
  },
};
