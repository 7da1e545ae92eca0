import { profileOf } from '../../cni/profiles.js';
import { iptablesFilter, savedTables, type SavedRule } from '../../firewall/iptables.js';
import { nftTables } from '../../firewall/nftables.js';
import { dropsOf, managerOf, type Drop, type Packet } from '../../firewall/walk.js';
import { ruleOwner } from '../../leftovers/components.js';
import { known, need } from '../../model/fact.js';
import type { FirewallFacts } from '../../model/facts.js';
import type { HostContext } from '../../model/plan.js';
import type { ProblemDetails } from '../../model/problem.js';
import { unique } from '../../util/collections.js';
import { addressOf, familyOf } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { bothSides, errorUnlessShared, type Rules } from '../rule.js';
import { nodeLink, peerLink } from './node-link.js';

type Blocked = Drop & { traffic: string };
type Traffic = [name: string, packet: Packet | undefined, rules?: FirewallFacts];

function podPacket({ cluster }: HostContext): Packet | undefined {
  const range = cluster.podCidrs.find((cidr) => familyOf(cidr) === 4);
  if (!range) return undefined;
  const [source, inDevice] = [addressOf(range), profileOf(cluster.cni).podLink];
  return { hook: 'forward', protocol: 'udp', port: 53, source, destination: source, inDevice, outDevice: inDevice };
}

/** A node-local cache lets its queries in by rules of its own, which count only in the backend that it writes to. */
function pastCachesRules(firewall: FirewallFacts, peers: FirewallFacts): FirewallFacts {
  const isCaches = ({ text, chain, target }: SavedRule): boolean =>
    ruleOwner({ rule: text, chain, target })?.name === 'nodelocaldns';
  const written = peers.rulesets
    .filter(({ text }) => savedTables(text).some(({ rules }) => rules.some(isCaches)))
    .map(({ backend }) => backend);
  return { ...firewall, rulesets: firewall.rulesets.filter(({ backend }) => !written.includes(backend)) };
}

/** The addresses of the cache, and under IPVS those of all Services, are the host's own: pods reach them through INPUT. */
function fromPodsToHost(context: HostContext, firewall: FirewallFacts): Traffic[] {
  const { proxyMode, dns } = context.cluster;
  const forwarded = podPacket(context);
  // Only a peer's rules show which backend that is.
  const peers = known(context.reference.facts.firewall);
  const to = (destination: string | undefined): Packet | undefined =>
    forwarded && destination ? { ...forwarded, hook: 'input', destination, outDevice: undefined } : undefined;
  return [
    ["pods' traffic to Services", to(proxyMode === 'ipvs' ? dns.service?.addresses[0] : undefined)],
    ["pods' queries to the DNS cache", peers && to(dns.nodeLocal), peers && pastCachesRules(firewall, peers)],
  ];
}

function blockedOn(context: HostContext, firewall: FirewallFacts, address: string, device?: string): Blocked[] {
  const { cluster, controlPlane, reference } = context;
  const source = controlPlane.node.addresses[0] ?? address;
  const inbound = { hook: 'input', source, destination: address, inDevice: device } as const;
  const outbound = { hook: 'output', source: address, destination: source, outDevice: device } as const;
  const { kubeletPort } = reference.node;
  const traffic: Traffic[] = [
    [`the kubelet's TCP ${kubeletPort}`, { ...inbound, protocol: 'tcp', port: kubeletPort }],
    ['calls to the API', { ...outbound, protocol: 'tcp', port: cluster.apiServers[0]?.port ?? cluster.endpoint.port }],
    ['forwarded pod traffic', podPacket(context)],
    ...fromPodsToHost(context, firewall),
  ];
  for (const transport of cluster.cni.transports) {
    const name =
      transport.protocol === 'ip'
        ? 'IPIP'
        : `${transport.protocol.toUpperCase()} ${transport.port} (${transport.kind})`;
    traffic.push([name, { ...inbound, ...transport }], [name, { ...outbound, ...transport }]);
  }
  return traffic.flatMap(([name, packet, rules = firewall]) =>
    (packet ? dropsOf(rules, packet, ruleOwner) : [])
      // Rules that an earlier join left are the cleaning's business.
      .filter((drop) => !ruleOwner(drop))
      // Docker sets this policy everywhere, and most CNIs add rules that accept its pods.
      .filter(({ rule, manager }) => rule !== '-P FORWARD DROP' || manager || profileOf(cluster.cni).obeysForwardPolicy)
      .map((drop) => ({ ...drop, traffic: name })),
  );
}

function ruleEvidence(blocked: Blocked[]): string {
  return listOf(unique(blocked.map(({ rule }) => `"${rule}"`)), 3);
}

function serviceFinding(
  context: HostContext,
  service: 'firewalld' | 'ufw',
  blocked: Blocked[],
): ProblemDetails | undefined {
  const { engine, reference } = context;
  const units = known(reference.facts.units);
  const peersRunIt = service === 'firewalld' && units && Boolean(units.firewalld?.active);
  const evidence = bothSides(
    context,
    blocked.length > 0 ? `${service} has ${ruleEvidence(blocked)}` : `${service} is active`,
    peersRunIt ? `${service} is active` : units && 'not filtered by it',
  );
  if (engine.stopsFirewall) {
    const summary = `${service} is on; ${engine.label} will stop and disable it.`;
    return { severity: 'info', summary, evidence, remedy: 'If the host needs filtering, do it in front of the host.' };
  }
  if (blocked.length === 0) return undefined;
  return {
    severity: errorUnlessShared(peersRunIt),
    summary: `${service} refuses ${listOf(unique(blocked.map(({ traffic }) => traffic)))}.`,
    evidence,
    remedy: `Let the nodes' and pods' ranges through ${service}, or turn it off.`,
    action: {
      id: 'stop-firewall',
      summary: `Stop and disable ${service}`,
      step: { kind: 'script', fix: 'stop-firewall', args: [service] },
    },
    optIn: true,
  };
}

function ruleCount(firewall: FirewallFacts, backend: string): number {
  // firewalld's and ufw's rules go when they are stopped, and the cluster's when the host is cleaned.
  const passing = /CNI-|ufw6?-|169\.254\.2[05]\.10/;
  return firewall.rulesets
    .filter((ruleset) => ruleset.backend === backend && managerOf(iptablesFilter(ruleset.text)) !== 'firewalld')
    .flatMap(({ text }) => savedTables(text).flatMap(({ rules }) => rules))
    .filter(({ text, chain, target }) => !passing.test(text) && !ruleOwner({ rule: text, chain, target })).length;
}

export const firewallRules: Rules = {
  'host-firewall'(context) {
    const { host, reference } = context;
    const { internalAddress } = host.spec;
    const device = nodeLink(known(host.facts.network), internalAddress)?.name;
    const blocked = blockedOn(context, need(host.facts.firewall), internalAddress, device);
    const firewalldRuns = need(host.facts.units).firewalld?.active;
    // With no nftables table of its own it works through iptables, all of whose rules it flushes when it stops.
    const ownsIptables =
      firewalldRuns && !nftTables(need(host.facts.firewall).nftables).some(({ name }) => name === 'firewalld');
    // ufw's unit is active on every Ubuntu host and its empty chains outlast it, so only its effect tells.
    const byService = ({ manager, chain, nftTable, byPolicy }: Blocked): boolean =>
      manager === 'firewalld' ||
      (ownsIptables && !nftTable) ||
      (manager === 'ufw' && (byPolicy || chain.startsWith('ufw')));
    const byHand = blocked.filter((drop) => !byService(drop));

    if (byHand.length === 0) {
      const service = firewalldRuns ? 'firewalld' : blocked[0]?.manager;
      return service ? serviceFinding(context, service, blocked) : undefined;
    }
    const [peersFirewall, peersAddress] = [known(reference.facts.firewall), reference.node.addresses[0]];
    const peers =
      peersFirewall && peersAddress
        ? blockedOn(context, peersFirewall, peersAddress, peerLink(reference)?.name)
        : undefined;
    const fatal = byHand.some(
      ({ certain, traffic }) => certain && peers && !peers.some((drop) => drop.traffic === traffic),
    );
    return {
      severity: fatal ? 'error' : 'warning',
      summary: `The host's own firewall rules ${fatal ? 'refuse' : 'may refuse'} ${listOf(unique(byHand.map(({ traffic }) => traffic)))}.`,
      evidence: bothSides(context, ruleEvidence(byHand), peers && (ruleEvidence(peers) || 'no such rule')),
      remedy:
        "Accept the nodes' and pods' ranges ahead of that rule, and save the change. nodejoin and kk leave it alone.",
    };
  },

  'iptables-backend-split'(context) {
    const { host, reference, engine } = context;
    const firewall = need(host.facts.firewall);
    const selectable = engine.iptablesBackend && need(host.facts.commands)[`iptables-${engine.iptablesBackend}`];
    const used = selectable ? engine.iptablesBackend : firewall.backend;
    const other = used === 'nft' ? 'legacy' : 'nft';
    if (!used || ruleCount(firewall, other) === 0) return undefined;

    const counts = (facts: FirewallFacts): string =>
      `${ruleCount(facts, 'legacy')} legacy and ${ruleCount(facts, 'nft')} nft rules besides the cluster's, using ${facts.backend}`;
    const packet = podPacket(context);
    const stranded = {
      ...firewall,
      nftables: null,
      rulesets: firewall.rulesets.filter(({ backend }) => backend === other),
    };
    const drop = packet && dropsOf(stranded, packet).find(({ certain, manager }) => certain && !manager);
    const peers = known(reference.facts.firewall);
    // A healthy peer whose Docker left the same policy there shows that the CNI writes to that backend too.
    const isShared = peers?.rulesets.some(
      ({ backend, text }) => backend === other && iptablesFilter(text).get('FORWARD')?.dropPolicy,
    );
    return {
      severity: drop ? errorUnlessShared(drop.byPolicy && isShared) : 'warning',
      summary:
        `The node will use iptables-${used}, but has rules in iptables-${other}` +
        (drop ? `, where "${drop.rule}" drops pod traffic whatever the CNI accepts.` : ', which the CNI will not see.'),
      evidence: bothSides(context, counts(firewall), peers && counts(peers)),
      remedy: `Select iptables-${used} with update-alternatives, move those rules over, and reboot.`,
    };
  },
};
