import { expect, test } from 'vitest';
import { NodejoinError } from '../../../src/model/errors.js';
import { createFactStore } from '../../../src/workflow/fact-store.js';

function store() {
  const reads: string[] = [];
  const read = async (machine, names) => {
    const value = reads.push(`${machine} ${names.join()}`);
    return Object.fromEntries(names.map((name) => [name, { value }]));
  };
  return { ...createFactStore(read), reads };
}

test('each fact of a machine is read once, and those that are lacking together', async () => {
  const { facts, reads } = store();
  const [, second] = await Promise.all([
    facts('a', { only: ['system'] }),
    facts('a', { only: ['system', 'units', 'swap'] }),
    facts('b', { only: ['system'] }),
    facts('a', { only: ['swap'] }),
  ]);
  expect(reads).toEqual(['a system', 'a units,swap', 'b system']);
  expect(second).toEqual({ system: { value: 1 }, units: { value: 2 }, swap: { value: 2 } });
});

test('nothing from before a fresh reading, or before the lock, is given again', async () => {
  const { facts, forget } = store();
  await facts('a');
  await facts('a', { fresh: true, only: ['system'] });
  expect(await facts('a', { only: ['system', 'mounts'] })).toEqual({ system: { value: 2 }, mounts: { value: 3 } });
  forget();
  expect((await facts('a')).system).toEqual({ value: 4 });
});

test.each([
  ['connection-lost', 2],
  ['ssh-unreachable', 1],
])('after a reading that ends in %s, two callers have tried %i times', async (code, times) => {
  let reads = 0;
  const { facts } = createFactStore(async () => {
    reads++;
    throw new NodejoinError('It failed.', { code, remedy: '' });
  });
  for (let caller = 0; caller < 2; caller++) await expect(facts('a')).rejects.toMatchObject({ code });
  expect(reads).toBe(times);
});
