import { describe, expect, it } from 'vitest';
import { withRetries } from '../../../src/reachability/path.js';

describe('withRetries', () => {
  it('gives results in the order of the items, whichever machine answers first', async () => {
    const blocked = { status: 'blocked', detail: 'lost' };
    const lastFirst = async (pending) => new Map(pending.toReversed().map((item) => [item, blocked]));
    const results = await withRetries(['a', 'b', 'c'], new AbortController().signal, lastFirst);
    expect([...results]).toEqual(['a', 'b', 'c'].map((item) => [item, blocked]));
  });
});
