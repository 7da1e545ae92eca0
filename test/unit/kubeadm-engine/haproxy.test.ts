import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { needsHaproxy, newHaproxy } from '../../../src/engines/kubeadm/haproxy.js';
import { clusterNode, clusterSnapshot } from '../../support/facts.js';
import { configOf } from '../rules/scenario.js';

test.each([
  [true, { proxyUsesLoopback: true }, undefined],
  [true, {}, configOf({ internalLoadbalancer: 'haproxy' })],
  [false, {}, configOf({ internalLoadbalancer: 'kube-vip' })],
  [false, {}, undefined],
])('a worker made after a control-plane node needs a balancer: %s (%#)', (expected, cluster, config) => {
  expect(needsHaproxy({ cluster: clusterSnapshot(cluster), config }, clusterNode('host-a'))).toBe(expected);
});

test.each([
  [[{ spec: { containers: [{ image: 'own.test/haproxy:2.8' }] } }], 'own.test/haproxy:2.8'],
  [[], 'own.test/library/haproxy:2.9.6-alpine'],
])('it serves loopback from every API server, with an image that the site has (%#)', async (pods, image) => {
  const apiServers = ['192.0.2.11', '2001:db8::12'].map((address) => ({ address, port: 6443 }));
  const cluster = clusterSnapshot({ apiServers, imageRepository: 'own.test/kubesphere' });
  const [settings, manifest] = await newHaproxy({ cluster, api: { list: async () => pods } } as any);
  expect(settings.text).toMatch(/bind 127.0.0.1:6443[^]* 192.0.2.11:6443 [^]* \[2001:db8::12\]:6443 /);
  expect(parse(manifest.text).spec.containers[0].image).toBe(image);
});
