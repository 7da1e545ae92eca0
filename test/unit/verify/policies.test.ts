// Synthetic evidence. The chains are named as Felix names them.
import { expect, it } from 'vitest';
import { route } from '../../support/facts.js';
import { calicoIpip, cilium, fails, iptables, onPeers, problemsOf } from './fixtures.js';

const dnsIds = ['dns-pods', 'service-ip', 'dns-service', 'dns-cache', 'dns-resolver', 'dns-uncached'];
const everywhere = (ending) => {
  const results = dnsIds.map((id) => fails(id, ['coredns-1', 'coredns-2'], ending));
  return { results, baselines: onPeers(...results) };
};
const selecting = (podLink) => ({
  network: { routes: [route('10.233.67.9/32', { device: 'cali1' })] },
  ...iptables([
    `-A cali-fw-${podLink} -j cali-po-_h4shEd`,
    '-A cali-po-_h4shEd -m comment --comment "cali:x" -m comment --comment "Policy default.deny-everything egress"',
  ]),
});

it.each([
  [
    'network-policy',
    'a policy on its link',
    { cluster: calicoIpip, facts: selecting('cali1'), ...everywhere('timeout') },
  ],
  ['network-policy', "Kubernetes' own", { cluster: cilium, policies: ['deny-everything'], ...everywhere('timeout') }],
  [
    'cluster-dns-down',
    "a policy on another pod's",
    { cluster: calicoIpip, facts: selecting('cali2'), ...everywhere('timeout') },
  ],
  [
    'cluster-dns-down',
    'servers that refuse',
    { cluster: calicoIpip, facts: selecting('cali1'), ...everywhere('refused') },
  ],
])('DNS that fails on every node is %s with %s', (id, _, evidence) => {
  const problems = problemsOf(evidence);
  expect(problems.map((problem) => problem.id)).toEqual([id]);
  expect(problems[0].summary.includes('policy deny-everything keeps')).toBe(id === 'network-policy');
});
