// What a mistyped address or a chatty login must not cost.
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { addressOf, exec, profile, readConfig, reset, sh, writeFile } from '../lab/harness.js';
import { findingsOf, run } from '../support/preflight-lab.js';

describe.runIf(profile === 'current')('a machine that was not meant', () => {
  afterEach(() => reset('host-e'));

  it('is not taken over while it has another name and a service', async () => {
    const add = (...flags) => run('add', 'host-d', '--address', addressOf('host-e'), ...flags);
    await sh('host-e', 'hostname billing-db-01');
    expect(findingsOf((await add('--check')).hosts['host-d'])).not.toHaveProperty('host-in-use');

    await sh('host-e', 'systemd-run python3 -m http.server 5432; until ss -lnt | grep -q :5432; do sleep 0.1; done');
    const { code, hosts, text } = await add('--yes');
    expect([code, findingsOf(hosts['host-d'])['host-in-use']], text).toEqual([3, 'error none']);
    expect(await sh('host-e', 'hostname')).toBe('billing-db-01\n');
  });

  it('is not joined when it is the one that nodejoin runs on', async () => {
    await sh('bastion', 'mkdir -p /run/sshd; /usr/sbin/sshd -o PidFile=/run/own-sshd.pid');
    onTestFinished(() => sh('bastion', `kill "$(cat /run/own-sshd.pid)"; ssh-keygen -R ${addressOf('bastion')}`));
    const check = (...flags) => run('check', 'host-d', '--address', addressOf('bastion'), ...flags);
    const { code, hosts, text } = await check();
    expect([code, findingsOf(hosts['host-d'])['host-in-use']], text).toEqual([3, 'error none']);
    expect(findingsOf((await check('--skip', 'host-in-use')).hosts['host-d'])['host-in-use']).toBe('warning none');
  });

  describe('where the workers log in by password', () => {
    const config = '/root/by-password.yaml';
    const check = (...flags) => run('check', 'host-e', '-f', config, ...flags);
    beforeAll(async () => {
      const withPassword = (line) =>
        line.replace(/, (user|privateKeyPath): [^,}]*/g, '').replace('}', ', user: deploy, password: lab-password}');
      await writeFile('bastion', config, (await readConfig()).replace(/\{name: host-[bc],.*/g, withPassword));
    });
    afterAll(() => sh('bastion', `rm ${config}`));

    it('gets their password only once its key is confirmed', async () => {
      await sh('host-e', ': >~deploy/.ssh/authorized_keys');
      for (let round = 0; round < 2; round++) {
        const { code, hosts, text } = await check();
        expect([code, findingsOf(hosts['host-e'])], text).toEqual([3, { 'host-key-unconfirmed': 'error none' }]);
      }
      expect(await sh('host-e', 'journalctl')).not.toMatch(/(Accepted|Failed) password/);

      const fingerprint = (await sh('host-e', 'ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub')).split(' ')[1];
      const confirmed = await check('--host-key', fingerprint);
      expect(confirmed.code, confirmed.text).toBe(6);
      expect((await check()).code).toBe(6);
    });
  });
});

it.runIf(profile === 'current')('a control plane whose login prints stops kk, and not the direct engine', async () => {
  await sh(
    'host-a',
    'touch ~/.bashrc; cp ~/.bashrc ~/.bashrc.quiet; { echo "echo hi"; cat ~/.bashrc.quiet; } >~/.bashrc',
  );
  try {
    const { code, report, text } = await run('check', 'host-d');
    expect([code, findingsOf(report)['kk-login-noisy']], text).toEqual([3, 'error none']);
    expect((await run('check', 'host-d', '--engine', 'kubeadm')).code).toBe(6);
  } finally {
    await exec('host-a', ['mv', '/root/.bashrc.quiet', '/root/.bashrc']);
  }
});
