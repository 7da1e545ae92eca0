import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { failed, passed } from '../../../src/verify/observation.js';
import { besidePeers } from '../../../src/verify/probes/compare.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const [pass, fail] = [passed('registries', ''), failed('registries', '')];
const theirs = [{ node: 'host-b', observation: fail }];

it.each([
  ['a quick pass leaves the peers alone', pass, 100, [], []],
  ['a quick failure asks them then', fail, 100, [100], theirs],
  ['a time-out is waited out side by side', fail, 2000, [500], theirs],
  ['a slow pass does without their answers', pass, 2000, [500], []],
])('%s', async (_, observation, afterMs, askedAt, baselines) => {
  const [began, asked] = [Date.now(), [] as number[]];
  const result = besidePeers(new Promise((resolve) => setTimeout(resolve, afterMs, observation)), async () => {
    asked.push(Date.now() - began);
    return theirs;
  });
  await vi.runAllTimersAsync();
  expect(await result).toEqual([observation, baselines]);
  expect(asked).toEqual(askedAt);
});
