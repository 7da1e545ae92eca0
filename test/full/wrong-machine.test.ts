// What a mistyped address or a chatty login must not cost.
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { addressOf, exec, fault, profile, readConfig, reset, sh, writeFile } from '../lab/harness.js';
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

    await writeFile('host-e', '/root/.kube/config', await sh('bastion', 'cat ~/.kube/config'));
    const clean = (...flags) => run('clean', 'host-d', '--address', addressOf('host-e'), ...flags);
    const refused = await clean('--yes');
    expect([refused.code, findingsOf(refused.hosts['host-d'])], refused.text).toEqual([
      3,
      { 'host-in-use': 'error none' },
    ]);
    expect((await clean('--check', '--skip', 'host-in-use')).code).toBe(6);
  });

  it("is not suspected for a cloud's default name and the agent that its peers run", async () => {
    const agent =
      'systemd-run --unit agent python3 -m http.server 8123; until ss -lnt | grep -q :8123; do sleep 0.1; done';
    const check = async () => findingsOf((await run('check', 'host-e')).hosts['host-e']);
    await sh('host-e', `hostname vm-0-15-centos; ${agent}`);
    expect(await check()).toHaveProperty('host-in-use');
    for (const peer of ['host-b', 'host-c']) {
      await sh(peer, agent);
      onTestFinished(() => sh(peer, 'systemctl stop agent'));
    }
    expect(await check()).not.toHaveProperty('host-in-use');
  });

  it('is not suspected for the pods that it ran as a worker, under another name', async () => {
    await fault('stale-kubelet-state', 'host-e');
    await sh('host-e', 'hostname node7');
    const { code, hosts, text } = await run('check', 'host-e');
    expect([code, hosts['host-e'].state], text).toEqual([6, 'abandoned']);
    expect(findingsOf(hosts['host-e'])).not.toHaveProperty('host-in-use');
  });

  it('is not joined when it is the one that nodejoin runs on', async () => {
    onTestFinished(() => sh('bastion', `ssh-keygen -R ${addressOf('bastion')}`));
    const check = (...flags) => run('check', 'host-d', '--address', addressOf('bastion'), ...flags);
    const { code, hosts, text } = await check();
    expect([code, findingsOf(hosts['host-d'])['host-in-use']], text).toEqual([3, 'error none']);
    const waived = await check('--skip', 'host-in-use');
    expect(findingsOf(waived.hosts['host-d'])['host-in-use']).toBe('warning none');
    expect(JSON.stringify(waived.hosts['host-d'])).not.toContain('.kube/config');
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
