// What a Node that is made before its kubelet starts must have, and must be given afterwards.
import { beforeEach, describe, expect, it } from 'vitest';
import { queueCanJam } from '../../../src/cluster/eviction-queue.js';
import { clusterSnapshot } from '../../support/facts.js';
import { failure, hostOf, nodejoin, nodeOf, register, startWorld, world } from '../../support/stand-in-world.js';

beforeEach(() => startWorld());

async function nodeThatTheKubeletMeets(flags = {}) {
  let met;
  hostOf('host-d').join = () => ((met = nodeOf('host-d')), register('host-d'));
  await nodejoin('add host-d', { yes: true, ...flags });
  return met;
}

it('has the labels by which a static pod is admitted, and no address', async () => {
  const { metadata, status } = await nodeThatTheKubeletMeets();
  expect(metadata.labels).toEqual({ 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' });
  expect(status.addresses).toBeUndefined();
});

it("gets the kubelet's own labels, taints and provider id, below the operator's", async () => {
  hostOf('host-d').kubeletSettings = `@@ arguments
--node-labels=pool=own,rack=r1
--register-with-taints
gpu=yes:NoSchedule
@@ settings
providerID: metal://d
`;
  await nodejoin('add host-d', { yes: true, label: ['pool=ci'] });
  expect(nodeOf('host-d')).toMatchObject({
    metadata: { labels: { pool: 'ci', rack: 'r1' } },
    spec: { providerID: 'metal://d', taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] },
  });
});

describe("the controller's eviction queue", () => {
  const notReady = { key: 'node.kubernetes.io/not-ready', effect: 'NoExecute' };

  it.each([
    ['v1.17.9', true],
    ['v1.18.16', true],
    ['v1.18.17', false],
    ['v1.19.8', true],
    ['v1.19.9', false],
    ['v1.20.4', true],
    ['v1.20.10', false],
    ['v1.21.0', false],
  ])('can jam in %s: %s', (version, expected) => expect(queueCanJam(version)).toBe(expected));

  it('is spared by a taint that is there from the start, is put back once lifted, and goes at release', async () => {
    world.cluster = { version: 'v1.20.4' };
    let firstSight;
    world.whileWatching = () => {
      if (firstSight) return;
      const { spec } = nodeOf('host-d');
      firstSight = spec.taints;
      spec.taints = spec.taints.filter(({ key }) => key !== notReady.key);
    };
    expect((await nodeThatTheKubeletMeets({ skip: ['config-drift'] })).spec.taints).toContainEqual(notReady);
    expect(firstSight).toContainEqual(notReady);
    expect(nodeOf('host-d').spec.taints).toEqual([]);
  });

  it('leaves a host half-joined if the wait is cut short', async () => {
    world.cluster = { version: 'v1.20.4' };
    world.whileWatching = () => {
      throw failure('api-unreachable');
    };
    const { hosts } = await nodejoin('add host-d', { yes: true, skip: ['config-drift'] });
    expect([hosts[0].state, nodeOf('host-d').spec.unschedulable]).toEqual(['half-joined', true]);
  });

  it('is left to a controller that is mended', async () => {
    expect((await nodeThatTheKubeletMeets()).spec.taints).not.toContainEqual(notReady);
  });
});

describe('under Kube-OVN', () => {
  beforeEach(() => void (world.cluster = { cni: { ...clusterSnapshot().cni, name: 'kube-ovn' } }));

  it('shows its address to the controller, and hides it from kk', async () => {
    let firstSight;
    world.whileWatching = () => {
      firstSight ??= nodeOf('host-d').status.addresses;
      nodeOf('host-d').metadata.annotations['ovn.kubernetes.io/allocated'] = 'true';
    };
    expect((await nodeThatTheKubeletMeets()).status.addresses).toEqual([]);
    expect(firstSight).toEqual([{ type: 'InternalIP', address: '192.0.2.14' }]);
  });

  it('is not joined while the controller is down', async () => {
    const { hosts, changes } = await nodejoin('add host-d', { yes: true });
    expect(hosts[0].findings.map(({ id }) => id)).toContain('cni-down');
    expect(changes).not.toContain('engine: join host-d');
  });
});

it('a host that loses power after the join keeps no other held', async () => {
  world.before = (change) => {
    if (change === 'engine: finish host-d') throw failure('connection-lost');
  };
  const { hosts } = await nodejoin('add host-d host-e', { yes: true });
  expect(hosts.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual(['host-d failed', 'host-e ok']);
  expect([nodeOf('host-d').spec.unschedulable, nodeOf('host-e').spec.unschedulable]).toEqual([true, false]);
});
