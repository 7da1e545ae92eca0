import { expect, it } from 'vitest';
import { hostFacts, route } from '../../support/facts.js';
import { cutOff, evidence, problemsOf } from './fixtures.js';

const gateway = route('default', { gateway: '192.0.2.1' });
const toPods = ['10.233.65.0/24', '10.233.66.0/24'].map((range) => route(range, { device: 'flannel.1' }));
const routed = (routes) => ({ network: { links: [], routes: [gateway, ...routes] } });
const diagnosed = (facts, peerRoutes) =>
  problemsOf({
    ...cutOff,
    facts,
    peers: evidence({}).peers.map((peer) => ({ ...peer, facts: hostFacts(routed(peerRoutes(peer)), peer.name) })),
  });

it('names the routes that a node lacks, and does not blame the network', () => {
  expect(diagnosed(routed([]), () => toPods)).toMatchObject([
    {
      id: 'pod-route-missing',
      evidence: expect.stringContaining('host-c has 10.233.65.0/24 on flannel.1; host-d has not.'),
      remedy: expect.stringContaining('delete pod kube-flannel-x'),
    },
  ]);
});

it.each([
  ['the node has them', routed(toPods), () => toPods],
  ["the node's routes are unknown", { network: { unknown: 'ip failed' } }, () => toPods],
  ['each peer has only a route to its own pods', routed([]), ({ name }) => [toPods[name === 'host-b' ? 0 : 1]]],
])('misses no route where %s', (_, facts, peerRoutes) => {
  expect(diagnosed(facts, peerRoutes).map(({ id }) => id)).toEqual(['overlay-blocked']);
});
