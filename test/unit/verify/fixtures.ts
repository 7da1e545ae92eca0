// Synthetic evidence about host-d. Calico's and nodelocaldns's settings follow KubeKey's templates, and flannel's
// link name and annotations its pkg/backend/vxlan and pkg/subnet. IPVS follows Kubernetes' pkg/proxy/ipvs/README.md.
import { diagnose } from '../../../src/verify/diagnosis/diagnose.js';
import { requiredProbes } from '../../../src/verify/ids.js';
import { systemPodsOf } from '../../../src/verify/node-pods.js';
import { failed, observed, passed, skipped } from '../../../src/verify/observation.js';
import { judgeReady, judgeSystemPods } from '../../../src/verify/probes/node.js';
import { clusterNode, clusterSnapshot, hostFacts, playbook } from '../../support/facts.js';

const daemonSet = (name, role) => ({ ...clusterSnapshot().daemonSets[0], name, role });
const cache = daemonSet('nodelocaldns', 'dns-cache');
const proxy = daemonSet('kube-proxy', 'proxy');
const dns = {
  ...clusterSnapshot().dns,
  pods: [
    { name: 'coredns-1', node: 'host-a', addresses: ['10.233.64.2'], ready: true },
    { name: 'coredns-2', node: 'host-b', addresses: ['10.233.65.2'], ready: true },
  ],
};
const bgp = { kind: 'bgp', protocol: 'tcp', port: 179 };
const pooled = { ...clusterSnapshot().cni, ipam: 'pool' };

export const flannel = clusterSnapshot({ dns, daemonSets: [daemonSet('kube-flannel', 'cni'), proxy, cache] });

export const calicoIpip = clusterSnapshot({
  dns,
  proxyMode: 'ipvs',
  cni: {
    ...pooled,
    name: 'calico',
    routesByBgp: true,
    overhead: 20,
    transports: [{ kind: 'ipip', protocol: 'ip', number: 4 }, bgp],
  },
  daemonSets: [daemonSet('calico-node', 'cni'), proxy, cache],
});

export const calicoRouted = { ...calicoIpip, cni: { ...calicoIpip.cni, overhead: 0, transports: [bgp] } };

export const cilium = clusterSnapshot({
  dns: { ...dns, nodeLocal: undefined },
  proxyMode: undefined,
  cni: { ...pooled, name: 'cilium', pools: [{ cidr: '10.0.0.0/8', blockSize: 24 }] },
  daemonSets: [daemonSet('cilium', 'cni')],
});

export function pod(name, { ready = true, waiting = undefined, memory = undefined, namespace = 'kube-system' } = {}) {
  return {
    metadata: { name: `${name}-x`, namespace, ownerReferences: [{ kind: 'DaemonSet', name }] },
    spec: { containers: [{ name, image: name, resources: { limits: memory ? { memory } : {} } }] },
    status: {
      phase: waiting ? 'Pending' : 'Running',
      conditions: [{ type: 'Ready', status: ready && !waiting ? 'True' : 'False' }],
      containerStatuses: [{ name, ready: ready && !waiting, state: waiting ? { waiting } : { running: {} } }],
    },
  };
}

export const fails = (id, subjects = ['it'], ending = 'timeout', more = {}) =>
  observed(
    id,
    subjects.map((subject) => ({ subject, ending, note: ending === 'timeout' ? 'no answer' : ending, ...more })),
    '',
  );

export const on = (node, ...observations) => observations.map((observation) => ({ node, observation }));
export const onPeers = (...observations) => [...on('host-b', ...observations), ...on('host-c', ...observations)];

const cutOffIds = ['service-ip', 'dns-service', 'dns-cache', 'dns-resolver', 'dns-uncached'];

/** What the probes see when no packet gets between this node's pods and those of others. */
export const cutOff = {
  results: [
    fails('pod-outbound', ['host-b', 'host-c']),
    fails('pod-inbound', ['host-b', 'host-c']),
    skipped('pod-mtu', 'small packets do not get through either'),
    fails('dns-pods', ['coredns-1', 'coredns-2']),
    ...cutOffIds.map((id) => fails(id)),
  ],
  baselines: onPeers(...['dns-pods', ...cutOffIds].map((id) => passed(id, 'ok'))),
};

/** What they see when the probe pod does not start. */
export const noPod = (message) => ({
  sandbox: undefined,
  results: [
    { ...failed('pod-start', 'its wording decides nothing'), said: message },
    ...requiredProbes(flannel, playbook())
      .filter((id) => /^(pod-(?!start)|service-|dns-)/.test(id))
      .map((id) => skipped(id, 'the probe pod does not run')),
  ],
});

/** A healthy node, but for `results`, the pods in `sick` and whatever else is given. */
export function evidence({
  cluster = flannel,
  results = [],
  sick = [],
  node = {},
  facts = {},
  peerFacts = {},
  ...rest
}: any = {}) {
  const view = { ...clusterNode('host-d'), complaints: [], ...node };
  const pods = [...sick, ...cluster.daemonSets.map(({ name }) => pod(name))].filter(
    (it, index, all) => all.findIndex((other) => other.metadata.name === it.metadata.name) === index,
  );
  const system = systemPodsOf(cluster, view, pods);
  const given = [...results, judgeReady(view), judgeSystemPods(system)];
  const extra = results.filter(({ id }) => id.includes(':'));
  return {
    cluster,
    node: view,
    observations: [
      ...requiredProbes(cluster, playbook()).map((id) => given.find((it) => it.id === id) ?? passed(id, 'ok')),
      ...extra,
    ],
    baselines: [],
    peers: ['host-b', 'host-c'].map((name, index) => ({
      name,
      podAddresses: [`10.233.${65 + index}.9`],
      search: ['cluster.local'],
      bridgeNat: true,
      facts: hostFacts(peerFacts, name),
    })),
    sandbox: { addresses: ['10.233.67.9'], mtu: 1450, search: ['cluster.local'], bridgeNat: true },
    sandboxDied: false,
    probePod: 'nodejoin/probe',
    pods,
    system,
    dnsPods: cluster.dns.pods,
    events: [],
    logs: {},
    facts: hostFacts(facts),
    readyEarlyMs: 0,
    gaps: [],
    ...rest,
  };
}

export const problemsOf = (overrides) => diagnose(evidence(overrides));

export function iptables(rules, { forward = 'ACCEPT', family = 4 } = {}) {
  const text = [
    '*filter',
    ':INPUT ACCEPT [0:0]',
    `:FORWARD ${forward} [0:0]`,
    ':OUTPUT ACCEPT [0:0]',
    ...rules,
    'COMMIT',
  ];
  return { firewall: { rulesets: [{ backend: 'legacy', family, command: 'iptables', text: text.join('\n') }] } };
}
