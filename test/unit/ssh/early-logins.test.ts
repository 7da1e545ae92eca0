import { expect, it, vi } from 'vitest';
import { earlyLogins } from '../../../src/workflow/early-logins.js';

it('a login that failed early is not made again for the first who asks, but is for the next', async () => {
  const logIn = vi.fn(() => Promise.reject(new Error('declined')));
  const { begin, shell } = earlyLogins(logIn);
  begin(['host-d']);
  await new Promise(setImmediate);
  await expect(shell('host-d')).rejects.toThrow('declined');
  expect(logIn).toHaveBeenCalledTimes(1);
  await expect(shell('host-d')).rejects.toThrow('declined');
  expect(logIn).toHaveBeenCalledTimes(2);
});

it("stays below a jump host's MaxStartups, however many control planes answer", () => {
  const logIn = vi.fn(async (name) => ({ name }) as any);
  const { begin } = earlyLogins(logIn);
  const names = Array.from({ length: 50 }, (_, index) => `host-${index >> 1}`);
  begin(names);
  begin(names.toReversed());
  expect(logIn.mock.calls.join()).toBe('host-0,host-1,host-2,host-3,host-4,host-5,host-6,host-7');
});
