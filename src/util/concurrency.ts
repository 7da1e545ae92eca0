import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

// Below sshd's default MaxStartups, which matters when all hosts sit behind one jump host.
const hostsAtOnce = 10;

/** `Promise.all` over hosts, a bounded number at a time. It lets every task end before it rejects. */
export async function mapBounded<T, R>(items: readonly T[], task: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(hostsAtOnce);
  const settled = await Promise.allSettled(items.map((item) => limit(() => task(item))));
  return settled.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}

/** Sleeps, and rejects with the signal's own reason. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}
