import { known, need } from '../../model/fact.js';
import { isLoopback } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { atLeast } from '../../util/versions.js';
import { bothSides, errorUnlessShared, type Rules } from '../rule.js';

export const resolverRules: Rules = {
  'resolv-conf-missing'(context) {
    const { path, exists } = need(context.host.facts.resolver);
    if (exists) return undefined;
    const own = path === '/etc/resolv.conf';
    const peers = known(context.reference.facts.resolver);
    return {
      severity: errorUnlessShared(peers && !peers.exists),
      summary: `The cluster's kubelets read ${path}, which this host lacks, so no pod could start.`,
      evidence: bothSides(context, `no ${path}`, peers && (peers.exists ? 'has it' : 'lacks it too')),
      remedy: own
        ? `Create ${path} with the peers' name servers.`
        : `Enable systemd-resolved, or link ${path} to /etc/resolv.conf.`,
      action: own
        ? undefined
        : {
            id: 'link-resolver',
            summary: `Link ${path} to /etc/resolv.conf, at boot too`,
            step: { kind: 'script', fix: 'link-resolver', args: [path] },
          },
      optIn: !own,
    };
  },

  'resolv-conf-upstream'(context) {
    const { host, reference, cluster } = context;
    const { path, exists, servers } = need(host.facts.resolver);
    if (!exists) return undefined;
    const peers = known(reference.facts.resolver)?.servers;
    const finding = {
      evidence: `In ${path}, ${bothSides(context, listOf(servers) || 'none', peers && (listOf(peers) || 'none'))}`,
      remedy: `Name working upstream servers in ${path}${peers?.length ? `, such as ${peers[0]}` : ''}.`,
    };

    const { nodeLocal, service } = cluster.dns;
    const ofCluster = servers.filter((server) => server === nodeLocal || service?.addresses.includes(server));
    if (servers.length === 0 || ofCluster.length > 0) {
      // The cache forwards to these servers, and exits when there are none or when it finds itself among them.
      const crashes = nodeLocal !== undefined && (servers.length === 0 || servers.includes(nodeLocal));
      const fault = servers.length === 0 ? 'names no server' : "points at the cluster's own DNS";
      return {
        ...finding,
        severity: crashes ? errorUnlessShared(peers && peers.join() === servers.join()) : 'warning',
        summary: `${path} ${fault}, so ${crashes ? 'nodelocaldns would not start' : 'outside names would not resolve'}.`,
      };
    }
    if (servers.every(isLoopback) && peers && !peers.every(isLoopback)) {
      const summary = `${path} names only this host, so a CoreDNS pod here would forward to itself.`;
      return { ...finding, severity: 'warning', summary };
    }
    const answers = need(host.facts.upstreams);
    // On an air-gapped site nobody's servers answer, and nothing depends on them.
    const peersAnswer = Object.values(need(reference.facts.upstreams)).includes(true);
    if (!peersAnswer || servers.some((server) => answers[server])) return undefined;
    const summary = `No server in ${path} answers, so outside names would fail on this node only.`;
    return { ...finding, severity: 'warning', summary };
  },

  'search-domain-leak'(context) {
    const { search } = need(context.host.facts.resolver);
    if (search.length === 0) return undefined;
    const peers = need(context.reference.facts.resolver).search;
    const extra = search.filter((domain) => !peers.includes(domain));
    if (extra.length === 0) return undefined;
    const wildcards = need(context.host.facts.wildcards).filter((domain) => extra.includes(domain));
    const answers = Object.values(need(context.host.facts.upstreams));
    // Even a Service's full name has too few dots to skip the search list, so it waits for each suffix in turn.
    const stalls = answers.length > 0 && !answers.includes(true);
    // A pod's list begins with three of the cluster's own, and held six at most until 1.26.
    const overflows = search.length > 3 && !atLeast(context.cluster.version, '1.26');
    return {
      severity: stalls ? errorUnlessShared(peers.length > 0) : overflows || wildcards.length > 0 ? 'warning' : 'info',
      summary: stalls
        ? `Pods here will also search ${listOf(extra)}, for which no server answers, so their lookups will stall.`
        : wildcards.length > 0
          ? `Pods here will also search ${listOf(wildcards)}, whose wildcard answers in place of outside names.`
          : `Pods here will also search ${listOf(extra)}${overflows ? ', which makes their list too long' : ''}.`,
      evidence: bothSides(
        context,
        `search ${search.join(' ')}`,
        peers.length > 0 ? `search ${peers.join(' ')}` : 'no search list',
      ),
    };
  },
};
