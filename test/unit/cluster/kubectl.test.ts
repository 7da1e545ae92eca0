import { expect, it, vi } from 'vitest';
import { createKubeApi } from '../../../src/cluster/kubectl.js';

it.each([
  [500, 'rpc error: code = Unavailable desc = keepalive ping failed', 2],
  [500, 'Internal error occurred: resource quota evaluation timed out', 2],
  [500, 'Internal error occurred: resource quota evaluates timeout', 2],
  [403, 'exceeded quota: pods', 1],
  [500, 'failed calling webhook', 1],
  [0, 'no answer', 1],
])('sends a write that ends in %i, %s, %i times', async (status, body, times) => {
  const send = vi.fn().mockResolvedValueOnce({ status, body }).mockResolvedValue({ status: 201, body: '{}' });
  const api = createKubeApi({ name: 'host-a' } as any, '', { send } as any);
  await api.create('/api/v1/pods', {}).catch(() => {});
  expect(send).toHaveBeenCalledTimes(times);
});

it('reads a long list page by page, and keeps only what `slim` leaves of each item', async () => {
  const pages = [{ items: [{ n: 1, bulk: 'x' }], metadata: { continue: 'a/b=' } }, { items: [{ n: 2, bulk: 'y' }] }];
  const send = vi.fn(async () => ({ status: 200, body: JSON.stringify(pages.shift()) }));
  const api = createKubeApi({ name: 'host-a' } as any, '', { send } as any);
  expect(await api.list('/nodes', {}, ({ n }) => n)).toEqual([1, 2]);
  expect(send.mock.calls.map(([, path]) => path)).toEqual(['/nodes?limit=150', '/nodes?limit=150&continue=a%2Fb%3D']);
});
