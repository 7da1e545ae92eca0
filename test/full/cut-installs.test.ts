// Real apt and systemd, with nodejoin killed at the worst moment. A hook stops each run short of the join.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { exec, fault, reset, sh, waitFor, writeFile } from '../lab/harness.js';
import { runtime } from '../support/direct-lab.js';
import { start } from '../support/lab-cluster.js';
import { once } from '../support/once.js';
import { findingsOf, run } from '../support/preflight-lab.js';

const playbook = '/tmp/cut-installs.yaml';
const add = ['add', 'host-d', '--yes', '--playbook', playbook];

beforeAll(() =>
  writeFile(
    'bastion',
    playbook,
    'version: 1\nextends: default\nhooks: { before-join: [{ run: "false", on: bastion }] }',
  ),
);
afterAll(() => sh('bastion', `rm ${playbook}`));
afterEach(() => reset('host-d'));

/** Makes a program pause the first time that it is run so, kills nodejoin there, and lets it go on with `next`. */
async function killInside(program: string, when: string, next: string, rest = '') {
  const pause = `: >/run/reached; until [ -e /run/cut ]; do sleep 0.1; done; ${next}`;
  await writeFile('host-d', program, `#!/bin/sh\nif [ ! -e /run/reached ] && ${when}; then ${pause}; fi\n${rest}\n`);
  await sh('host-d', `chmod +x ${program}`);
  const job = start(...add);
  await waitFor(() => sh('host-d', 'ls /run/reached'), { what: program, timeoutMs: 120_000 });
  await job.kill('SIGKILL');
  await job.done;
  await sh('host-d', 'sleep 1; : >/run/cut; flock /run/nodejoin.lock true');
}

const audit = async () => (await exec('host-d', ['dpkg', '--audit'])).stdout;

// Both profiles have the same apt.
once('an install outlives nodejoin', async () => {
  await killInside('/usr/sbin/policy-rc.d', 'true', 'echo going on >&2');
  expect(await audit()).toBe('');
  expect(await sh('host-d', 'command -v socat conntrack chronyd')).toMatch(/socat/);
});

once('a package whose dpkg died is named, and finished', async () => {
  await killInside('/usr/sbin/policy-rc.d', 'true', 'kill -9 $(pidof apt-get dpkg)');
  expect(await audit()).toContain('chrony');
  const { hosts, text } = await run(...add);
  expect(hosts['host-d'].findings, text).toContainEqual(
    expect.objectContaining({ id: 'missing-packages', fix: 'done', summary: expect.stringMatching(/chrony.*half/) }),
  );
  expect(await audit()).toBe('');
});

test('a runtime whose settings were changed, and whose restart died, is restarted', async () => {
  await fault('cgroup-driver-mismatch', 'host-d');
  const pid = () => sh('host-d', `systemctl show -p MainPID ${runtime}`);
  const before = await pid();
  const isRestart = '[ "$1" = daemon-reload ] && [ -e /run/nodejoin-runtime-pending ]';
  await killInside('/usr/local/sbin/systemctl', isRestart, 'kill -9 $PPID; exit 1', 'exec /bin/systemctl "$@"');
  expect(await pid()).toBe(before);
  const { hosts, text } = await run(...add);
  expect(findingsOf(hosts['host-d'])['runtime-preinstalled'], text).toBe('error done');
  expect(await pid()).not.toBe(before);
});
