import { describe, expect, it } from 'vitest';
import { apiTargets } from '../../../src/reachability/servers.js';
import { choosePeers } from '../../../src/reachability/peers.js';
import { candidate, clusterNode, clusterSnapshot, hostFacts } from '../../support/facts.js';

describe('choosePeers', () => {
  it('takes the control plane, the CoreDNS nodes and one Ready node of each other subnet', () => {
    const at = (name, address, more = {}) => clusterNode(name, { addresses: [address], ...more });
    const cluster = clusterSnapshot();
    cluster.nodes.push(
      at('down', '198.51.100.1', { ready: false }),
      at('far-1', '198.51.100.2'),
      at('far-2', '198.51.100.3'),
      at('host-d', '203.0.113.1'),
    );
    cluster.dns.pods.push({ name: 'coredns-2', node: 'host-c', addresses: [], ready: true });
    expect(choosePeers(cluster, 'host-a', [candidate()]).map(({ name }) => name)).toEqual([
      'host-a',
      'host-c',
      'far-1',
    ]);
  });
});

describe('apiTargets', () => {
  it.each([
    ['192.0.2.100', '192.0.2.100'],
    ['127.0.0.1', undefined],
    [undefined, 'lb.kubesphere.local'],
  ])("with the endpoint at %s in a node's hosts file, dials %s", (address, expected) => {
    const hostsFile = address ? [{ address, names: ['lb.kubesphere.local'] }] : [];
    const { endpoint, servers } = apiTargets(clusterSnapshot(), hostFacts({ hostsFile }));
    expect([endpoint?.host, servers.map(({ host }) => host)]).toEqual([expected, ['192.0.2.11']]);
  });
});
