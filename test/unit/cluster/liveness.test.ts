import { expect, test } from 'vitest';
import { readNodes } from '../../../src/cluster/nodes.js';

const node = (name: string, status: string, labels = {}) => ({
  metadata: { name, labels },
  status: { conditions: [{ type: 'Ready', status }], nodeInfo: { kubeletVersion: 'v1.31.4' } },
});
// Years from the bastion's clock, which must not count.
const lease = (name: string, time: string) => ({
  metadata: { name },
  spec: { renewTime: `2001-01-01T${time}Z`, leaseDurationSeconds: 40 },
});

test.each([
  ['Unknown', '11:59:00', true],
  ['Unknown', undefined, true],
  ['Unknown', '11:59:30', false],
  ['False', '11:59:00', false],
  ['True', '11:59:00', false],
])('a Node that is Ready=%s, with a Lease of %s at noon, is dead: %s', async (status, renewed, isDead) => {
  const nodes = [node('host-a', 'True', { 'node-role.kubernetes.io/control-plane': '' }), node('host-d', status)];
  const leases = [lease('host-a', '12:00:00'), ...(renewed ? [lease('host-d', renewed)] : [])];
  const api: any = { list: async (path: string) => (path.endsWith('/leases') ? leases : nodes) };
  expect((await readNodes(api)).map(({ dead }) => dead ?? false)).toEqual([false, isDead]);
});
