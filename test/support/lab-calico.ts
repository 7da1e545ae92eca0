// What the tests on a real Calico share.
import { expect } from 'vitest';
import { addressOf, cni, pauseKk, sh } from '../lab/harness.js';
import { expectExit } from './lab-cluster.js';

export const routesByBgp = cni === 'calico-bgp';

/** All that a report has to say against the cluster or a host, but for what was mended. */
export const alarmsOf = (report) =>
  [report, ...report.hosts]
    .flatMap(({ findings }) => findings)
    .filter(({ severity, fix }) => severity !== 'info' && fix !== 'done');

export function expectAlarms(report, ...ids) {
  const alarms = alarmsOf(report);
  expect(
    alarms.map(({ id }) => id),
    JSON.stringify(alarms, null, 2),
  ).toEqual(ids);
  return alarms;
}

/** Has the switch drop this traffic between a host and another, or all others. */
export function dropBetween(traffic, host, other?) {
  const ends = [addressOf(host), other ? addressOf(other) : '192.0.2.0/24'];
  const rules = [ends, ends.toReversed()].map(
    ([from, to]) => `add rule bridge pairs lost ip saddr ${from} ip daddr ${to} ${traffic} drop`,
  );
  const chain = 'add table bridge pairs; add chain bridge pairs lost { type filter hook prerouting priority 0; }';
  return sh('fabric', `nft '${[chain, ...rules].join('; ')}'`);
}

export const dropNothing = () => sh('fabric', 'nft delete table bridge pairs 2>/dev/null || true');

/** Adds a host, with a fault that comes too late for the checks to see. */
export async function addWithFault(code, host, plant, ...flags) {
  const kk = await pauseKk('before-join');
  const adding = expectExit(code, 'add', host, '--yes', ...flags);
  try {
    await Promise.race([kk.reached(), adding]);
    await plant();
  } finally {
    await kk.resume();
  }
  return adding;
}
