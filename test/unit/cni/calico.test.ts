// Judged on the output of a real Calico.
import { describe, expect, it } from 'vitest';
import { parseBird } from '../../../src/cni/bird.js';
import { nodeAt } from '../../../src/cni/profiles.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { judgeHost } from '../../../src/rules/index.js';
import { failed, observed } from '../../../src/verify/observation.js';
import { firstAction } from '../../support/actions.js';
import { calicoCni, captured, capturedFirewall, capturedListeners, capturedRoutes } from '../../support/captures.js';
import { candidate, clusterNode, clusterSnapshot, link } from '../../support/facts.js';
import { contextOf } from '../rules/scenario.js';
import { calicoIpip, cutOff, noPod, pod, problemsOf } from '../verify/fixtures.js';

const clusters = {
  bgp: { ...calicoIpip, cni: await calicoCni('bgp') },
  vxlan: { ...calicoIpip, cni: await calicoCni('vxlan') },
};
const modes = ['bgp', 'vxlan'] as const;
const healthy = (mode) => ({ firewall: capturedFirewall(`${mode}/iptables-save.txt`) });
const said = ({ summary, evidence, remedy }) => [summary, evidence, remedy].join('\n');

describe('its settings', () => {
  it('say what carries the packets, and what brings the routes', () => {
    expect(clusters.bgp.cni).toMatchObject({ transports: [{ kind: 'bgp' }], overhead: 0, routesByBgp: true });
    expect(clusters.vxlan.cni).toMatchObject({ transports: [{ port: 4789 }, { kind: 'bgp' }], routesByBgp: false });
  });

  it.each([
    [[7], {}, true],
    [[7], { strictAffinity: true }, false],
    [[], {}, false],
  ])('with the free addresses %j and %j, a node may borrow: %s', async (unallocated, spec, expected) => {
    const ipamblocks = [{ spec: { cidr: '10.233.78.0/24', unallocated } }];
    const cni = await calicoCni('bgp', { ipamblocks, ipamconfigs: [{ metadata: { name: 'default' }, spec }] });
    expect(cni.borrowsAddresses).toBe(expected);
  });

  it('name Typha, where there is one', async () => {
    const endpoints = [{ subsets: [{ addresses: [{ ip: '192.0.2.12' }], ports: [{ port: 5473 }] }] }];
    expect((await calicoCni('bgp', { endpoints })).servers).toMatchObject([{ port: 5473, addresses: ['192.0.2.12'] }]);
    expect(clusters.bgp.cni.servers).toEqual([]);
  });

  it('find a Node by the address that Calico announces', () => {
    const { annotations } = JSON.parse(captured('bgp/node.json')).metadata;
    const nodes = [clusterNode('host-b', { annotations, addresses: ['198.51.100.12'] })];
    expect(nodeAt({ ...clusters.bgp, nodes }, '192.0.2.12')?.name).toBe('host-b');
  });
});

it("reads BIRD's sessions, and how long it will wait for the one that is down", () => {
  const { sessions, waitSeconds } = parseBird(captured('bgp/birdcl-during-graceful-restart.txt'));
  expect(waitSeconds).toBe(166);
  expect(sessions.map(({ address, isUp }) => `${address} ${isUp}`)).toEqual([
    '192.0.2.11 true',
    '192.0.2.12 true',
    '192.0.2.13 false',
    '192.0.2.14 true',
  ]);
  expect(sessions[2].note).toBe('Active Socket: No route to host');
});

describe.each(modes)('a host that was a node over %s', (mode) => {
  const facts = { ...healthy(mode), listeners: capturedListeners(mode) };
  const tunnel = mode === 'vxlan' ? [link('vxlan.calico', { kind: 'vxlan' })] : [];
  const links = [link('eth0', { addresses: ['192.0.2.14/24'] }), ...tunnel];
  const network = { routes: capturedRoutes(mode), links };
  const leftovers = { containers: [{ runtime: 'containerd', name: 'calico-node' }] } as any;

  it("has none of Calico's rules, routes or sockets held against it", () => {
    const host = { ...facts, leftovers, network };
    const { problems } = judgeHost(contextOf({ host, cni: clusters[mode].cni, cluster: { proxyMode: 'ipvs' } }));
    expect(problems.filter(({ severity }) => severity !== 'info')).toEqual([]);
  });

  it('loses its routes to pods, and keeps its own', () => {
    const { items } = firstAction(judgeLeftovers(candidate('host-d', { ...facts, network }), clusters[mode]).problems);
    expect(items.join('\n')).toContain('route blackhole 10.233.78.0/24');
    expect(items.join('\n')).not.toMatch(/default|192\.0\.2\.0/);
  });
});

describe('sets', () => {
  const judge = (ipsets) =>
    judgeLeftovers(candidate('host-d', { ...healthy('vxlan'), leftovers: { ipsets } }), clusterSnapshot());

  it('are removed where the host has ipset', () => {
    const names = captured('vxlan/ipset-list-n.txt').trim().split('\n');
    const { leftovers } = firstAction(judge(names).problems).step;
    expect(leftovers.filter(({ kind }) => kind === 'ipset').map(({ name }) => name)).toEqual(names);
  });

  it('are reported where it has none, as far as the rules name them', () => {
    expect(judge(null).skipped.map(({ reason }) => reason)).toContainEqual(
      expect.stringMatching(/cali40all-vxlan-net.*once the host has ipset/),
    );
  });
});

describe('the diagnosis', () => {
  it.each(modes)("finds nothing in a healthy node's rules, over %s", (mode) => {
    expect(problemsOf({ cluster: clusters[mode], facts: healthy(mode) })).toEqual([]);
  });

  it.each(modes)('blames none of them for a fault outside, over %s', (mode) => {
    const problems = problemsOf({ ...cutOff, cluster: clusters[mode], facts: healthy(mode) });
    expect(problems.map(({ id }) => id)).toEqual(['overlay-blocked']);
  });

  it("names the host's own rule behind Calico's chains", () => {
    const firewall = capturedFirewall('vxlan/iptables-save-host-d-with-forward-reject.txt');
    const routes = [{ destination: '10.233.67.9/32', family: 4, type: 'unicast', device: 'cali9f1b1c4c99c' }];
    const network = { routes: [...capturedRoutes('vxlan'), ...routes] };
    const problems = problemsOf({
      ...cutOff,
      cluster: clusters.vxlan,
      facts: { firewall, network },
      peerFacts: healthy('vxlan'),
    });
    expect(problems.map(({ id }) => id)).toEqual(['host-firewall']);
    expect(said(problems[0])).toContain('-A FORWARD -j REJECT');
  });

  it('names the pair that has no session, though every other probe passes', () => {
    const results = [observed('bgp-sessions', [{ subject: 'host-c', ending: 'unreachable', note: 'Connect' }], '')];
    const problems = problemsOf({ cluster: clusters.bgp, results });
    expect(problems).toMatchObject([{ id: 'overlay-blocked', severity: 'error' }]);
    expect(problems[0].summary).toMatch(/TCP 179 \(BGP\) does not get through between host-d and host-c\.$/);
  });

  it('only warns of a dead peer, and of one that is joining says nothing', () => {
    const lost = { peer: 'host-c', note: 'Active', peersFault: 'host-b has no session with it either' };
    const withPeer = (more) =>
      problemsOf({ cluster: clusters.bgp, routing: { waitSeconds: 0, lost: [{ ...lost, ...more }] } });
    expect(withPeer({})).toMatchObject([
      { id: 'peer-broken', severity: 'warning', summary: expect.stringContaining('host-c') },
    ]);
    expect(withPeer({ isJoining: true })).toEqual([]);
  });

  it('gives one cause when only BGP is blocked under VXLAN', () => {
    const message = 'calico/node is not ready: BIRD is not ready: BGP not established with 192.0.2.11';
    const events = [{ pod: 'kube-system/calico-node-x', reason: 'Unhealthy', message }];
    const problems = problemsOf({ cluster: clusters.vxlan, sick: [pod('calico-node', { ready: false })], events });
    expect(problems).toHaveLength(1);
    expect(problems[0].summary).toMatch(/^calico-node cannot become Ready on host-d: TCP 179/);
    expect(said(problems[0])).not.toMatch(/VXLAN|cut off/);
  });

  it('takes a BIRD that does not answer for a CNI that is down', () => {
    const results = [failed('bgp-sessions', 'BIRD does not answer here')];
    const problems = problemsOf({ cluster: clusters.bgp, results, sick: [pod('calico-node', { ready: false })] });
    expect(problems.map(({ id }) => id)).toEqual(['cni-down']);
  });

  it.each([
    ['cni-unauthorized', 'connection is unauthorized: Unauthorized'],
    [
      'api-unreachable',
      'Get "https://10.233.0.1:443/apis/crd.projectcalico.org/v1/clusterinformations/default": dial tcp 10.233.0.1:443: i/o timeout',
    ],
  ])("reads %s from the sandbox's event", (id, cause) => {
    const message = `plugin type="calico" failed (add): error getting ClusterInformation: ${cause}`;
    const events = [{ pod: 'nodejoin/probe', reason: 'FailedCreatePodSandBox', message }];
    expect(problemsOf({ cluster: clusters.vxlan, ...noPod(message), events }).map((it) => it.id)).toEqual([id]);
  });
});
