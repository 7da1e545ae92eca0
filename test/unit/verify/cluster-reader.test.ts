import { expect, test } from 'vitest';
import { ClusterReader } from '../../../src/verify/cluster-reader.js';
import { fakeApi } from '../../support/fake-api.js';

test.each([
  ['Ready', 'Unknown', true],
  ['Ready', 'False', false],
  ['DiskPressure', 'Unknown', false],
])('with %s=%s, that the kubelet is silent is %s', async (type, status, silent) => {
  const { api, put } = fakeApi();
  put('/api/v1/nodes/host-d', { metadata: { name: 'host-d' }, status: { conditions: [{ type, status }] } });
  const reader = new ClusterReader({ api, cluster: { nodes: [] } } as any);
  expect(await reader.node('host-d', true)).toMatchObject({ silent });
});
