import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { clockOffset, sharpened } from '../../../src/host/facts/clock.js';
import { runSections } from '../../../src/host/facts/run-sections.js';
import { patienceWith } from '../../../src/host/patience.js';
import processes from '../../../src/host/processes.sh';
import { need } from '../../../src/model/fact.js';
import { readFacts } from '../../../src/workflow/read-facts.js';
import { clusterSnapshot } from '../../support/facts.js';
import { idle } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const section = (script: string, parse = (output: string): unknown => output) => ({ script, timeoutSeconds: 2, parse });

/** A host whose time, and idle time, pass only as a test writes them to /run/uptime. */
async function withUptime() {
  const host = await sandbox();
  await host.sh('echo 0 0 >/run/uptime; mount --bind /run/uptime /proc/uptime');
  return host;
}

describe.runIf(canSandbox('ip', 'ss'))('in a sandbox', () => {
  test('a section that hangs, fails or prints nonsense leaves only its own fact unknown, and no trace', async () => {
    const host = await withUptime();
    const facts = await runSections(
      host,
      {
        hangs: section('echo 2 2 >/run/uptime; sleep 60 | cat'),
        fails: section('echo half; echo "no such tool" >&2; exit 3'),
        nonsense: section('echo x', JSON.parse),
        unterminated: section('printf "a\\n\\nb"'),
        given: { ...section('echo "$NODEJOIN_DOMAIN"'), env: ({ domain }) => ({ NODEJOIN_DOMAIN: domain }) },
      },
      clusterSnapshot({ domain: "$(reboot)'" }),
    );
    expect(facts).toMatchObject({
      hangs: { unknown: 'reading hangs on host-d took more than 2 s: "sleep 60" hung' },
      fails: { unknown: 'could not read fails on host-d: no such tool' },
      nonsense: { unknown: expect.stringContaining('could not make sense of nonsense') },
      unterminated: { value: 'a\n\nb' },
      given: { value: "$(reboot)'\n" },
    });
    expect(await host.sh('ls /dev/shm; grep -sx sleep /proc/[0-9]*/comm || true')).toBe('');
  });

  test('a host that was too busy to finish is read again with longer limits, and gets them from then on', async () => {
    const host = await withUptime();
    const slow = section('echo 2 0.1 >/run/uptime; sleep 3; echo "$NODEJOIN_PATIENCE"');
    expect(await runSections(host, { slow }, clusterSnapshot())).toMatchObject({ slow: { value: '6\n' } });
    const quick = section('echo "$NODEJOIN_PATIENCE"');
    expect(await runSections(host, { quick }, clusterSnapshot())).toMatchObject({ quick: { value: '6\n' } });
  });

  test.each([
    ['busy for long', '9 1', 6],
    ['busy for a moment', '3 0', 1],
    ['idle for long', '9 9', 1],
  ])('a host that finishes, and was %s (%s), gets %s times the limits', async (_, uptime, patience) => {
    const host = await withUptime();
    await runSections(host, { only: section(`echo ${uptime} >/run/uptime`) }, clusterSnapshot());
    expect(patienceWith(host)).toBe(patience);
  });

  test('the names of the processes are read once, and spare only the search for one that does not run', async () => {
    const host = await sandbox();
    await host.sh(`${idle('dockerd-current')} until grep -qs dockerd /proc/$!/comm; do sleep 0.01; done`);
    const script = `${processes}\nfor name in dockerd kubelet; do may_run $name && echo $name; done; docker_runs`;
    expect(await runSections(host, { seen: section(script) }, clusterSnapshot())).toMatchObject({
      seen: { value: 'dockerd\n' },
    });
    expect(await host.run(script)).toMatchObject({ code: 0, stdout: 'dockerd\nkubelet\n' });
  });

  test('sections run side by side', async () => {
    const meet = (own, other) => section(`touch /run/${own}; until [ -e /run/${other} ]; do sleep 0.01; done`);
    const facts = await runSections(await sandbox(), { a: meet('a', 'b'), b: meet('b', 'a') }, clusterSnapshot());
    expect(facts).toMatchObject({ a: { value: '' }, b: { value: '' } });
  });

  test('the real script reads files as hosts have them, and writes none', async () => {
    const host = await sandbox();
    await host.sh(`mkdir -p /etc/sysctl.d /etc/cni/net.d; cd /etc
      printf 'search a.test\\nsearch b.test. # c.test\\r\\nnameserver 127.0.0.9' >resolv.conf
      echo 'net.ipv4.ip_forward=1' >sysctl.conf; ln -s ../sysctl.conf sysctl.d/99-sysctl.conf
      echo 'net/ipv4/ip_forward = 0' >sysctl.d/zz.conf
      printf '{"name":"cbr0","plugins":[{"type":"flannel"},null]}' >cni/net.d/10-a.conflist; echo '{' >cni/net.d/05-b.conf`);
    const listing = 'find /etc /var /dev/shm -type f -exec ls -l --full-time {} +';
    const before = await host.sh(listing);
    const facts = await readFacts(host, clusterSnapshot({ daemonSets: [] }));

    expect(await host.sh(listing)).toBe(before);
    expect(need(facts.resolver)).toEqual({
      path: '/etc/resolv.conf',
      exists: true,
      servers: ['127.0.0.9'],
      search: ['b.test'],
    });
    expect(need(facts.upstreams)).toEqual({ '127.0.0.9': false });
    expect(need(facts.sysctl).atBoot['net.ipv4.ip_forward']).toBe('0');
    expect(need(facts.cniConfigs)).toEqual([
      { file: '05-b.conf', network: null, plugins: [] },
      { file: '10-a.conflist', network: 'cbr0', plugins: ['flannel'] },
    ]);
    expect(need(facts.disks)[0]).toMatchObject({ path: '/var/lib/kubelet', mount: '/var' });
    const { offsetMs, errorMs } = need(facts.clock);
    expect(Math.abs(offsetMs)).toBeLessThanOrEqual(errorMs + 20);
  });
});

test('the true offset is within the bound, whatever the delays and with whole seconds too', () => {
  const delay = fc.integer({ min: 0, max: 30_000 });
  fc.assert(
    fc.property(
      fc.integer({ min: -1e9, max: 1e9 }),
      delay,
      delay,
      delay,
      fc.boolean(),
      (offset, out, work, back, coarse) => {
        const sent = 1.8e12;
        const date = (time) =>
          coarse ? `${Math.floor((time + offset) / 1000)}.%N` : ((time + offset) / 1000).toFixed(3);
        const exchange = {
          sent,
          started: date(sent + out),
          ended: date(sent + out + work),
          received: sent + out + work + back,
        };
        const { offsetMs, errorMs } = need(clockOffset(exchange));
        expect(Math.abs(offsetMs - offset)).toBeLessThanOrEqual(errorMs);
        if (!coarse) expect(errorMs).toBeLessThanOrEqual((out + back) / 2 + 3);
      },
    ),
  );
});

test('only a coarse reading of the clock costs another round trip', async () => {
  let calls = 0;
  const shell = {
    name: 'host-d',
    run: async () => (calls++, { code: 0, stdout: (Date.now() / 1000).toFixed(3), stderr: '' }),
  };
  await sharpened(shell, { value: { offsetMs: 0, errorMs: 20 } });
  expect(calls).toBe(0);
  expect(need(await sharpened(shell, { value: { offsetMs: 0, errorMs: 5000 } })).errorMs).toBeLessThan(5000);
});
