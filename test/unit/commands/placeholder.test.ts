// What a Node that is made before its kubelet starts must have, and must be given afterwards.
import { beforeEach, describe, expect, it } from 'vitest';
import { clusterSnapshot } from '../../support/facts.js';
import { failure, hostOf, nodejoin, nodeOf, register, startWorld, world } from '../../support/stand-in-world.js';

beforeEach(() => startWorld());

async function nodeThatTheKubeletMeets() {
  let met;
  hostOf('host-d').join = () => ((met = nodeOf('host-d')), register('host-d'));
  await nodejoin('add host-d', { yes: true });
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
