import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { fault, heal, nodejoin, profile, reset, sh } from '../lab/harness.js';

const pathIds = ['api-unreachable', 'kubelet-port-blocked', 'overlay-blocked'];

/** host-d has no socat and host-e has. Gives what `check` says of each one's paths. */
async function check() {
  const { report } = await nodejoin('check', 'host-d', 'host-e', '--json');
  return report.hosts.map(({ findings, skipped }) => [
    ...findings.filter(({ id }) => pathIds.includes(id)).map(({ id, summary }) => `${id}: ${summary}`),
    ...skipped.filter(({ id }) => pathIds.includes(id)).map(({ id }) => `${id} not tested`),
  ]);
}

// IPIP and BGP are tried with real packets in test/unit/reachability, since the lab's CNI has only VXLAN.
describe.runIf(profile === 'current')('paths before the join', () => {
  beforeAll(() => sh('host-e', 'apt-get update -qq; apt-get --yes -qq install socat'));
  afterEach(() => heal('host-d', 'host-e'));
  afterAll(() => reset('host-e'));

  it('finds open paths open, and leaves no listener', async () => {
    expect(await check()).toEqual([[], []]);
    for (const name of ['host-a', 'host-b', 'host-e']) expect(await sh(name, 'ss -Hwa')).toBe('');
  });

  it.each([
    ['inbound', (name) => `from host-a and host-b to ${name}`],
    ['outbound', (name) => `from ${name} to host-a and host-b`],
  ])('names an %s drop of VXLAN, with and without socat', async (direction, between) => {
    const names = ['host-d', 'host-e'];
    for (const name of names) await fault(`overlay-blocked-${direction}`, name);
    expect(await check()).toEqual(
      names.map((name) => [`overlay-blocked: VXLAN (UDP 8472) is blocked ${between(name)}.`]),
    );
  });

  it("names a blocked API and kubelet port, and leaves untested what kk's stop of firewalld will open", async () => {
    await fault('api-unreachable', 'host-d');
    await fault('kubelet-port-blocked', 'host-d');
    await fault('firewalld-on', 'host-e');
    expect(await check()).toEqual([
      [
        expect.stringMatching(/^api-unreachable.*192\.0\.2\.11:6443/),
        expect.stringMatching(/^kubelet-port-blocked.*TCP 10250/),
      ],
      ['kubelet-port-blocked not tested', 'overlay-blocked not tested'],
    ]);
  });
});
