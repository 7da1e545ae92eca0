import { afterAll, describe, expect, it } from 'vitest';
import { lab, nodejoin, reset, sh } from '../lab/harness.js';
import { addDirectly, etcOf, expectOk, joinTokens, runningVersion } from '../support/direct-lab.js';
import { expectReleased } from '../support/lab-cluster.js';
import { hostsEntry } from '../support/lab-kk.js';

describe('the direct engine', () => {
  afterAll(() => reset('host-d', 'host-f'));

  it('joins a host with nothing but sshd while a worker is off, and touches no other node', async () => {
    const before = await Promise.all(['host-a', 'host-b'].map(etcOf));
    await lab('stop', 'host-c');
    try {
      expectOk(await addDirectly('host-f'));
    } finally {
      await lab('start', 'host-c');
    }
    await expectReleased('host-f');
    expect(await Promise.all(['host-a', 'host-b'].map(etcOf))).toEqual(before);
    expect(await runningVersion('host-f')).toBe(await runningVersion('host-b'));
    expect(await hostsEntry('host-f', 'host-b.cluster.local')).toBe('192.0.2.12');
    expect(await sh('host-f', 'systemctl cat kubelet')).toContain('--node-ip=192.0.2.16 --hostname-override=host-f');

    expect(await joinTokens()).toBe('');
    const findToken = `grep -rlE '\\b[a-z0-9]{6}\\.[a-z0-9]{16}\\b' "$@" 2>/dev/null || true`;
    expect(await sh('bastion', `set -- ~/.local/state/nodejoin; ${findToken}`)).toBe('');
    expect(await sh('host-f', `set -- /etc/kubernetes /run/nodejoin* /var/lib/nodejoin; ${findToken}`)).toBe('');
  });

  it('leaves a cluster that kk can still add to', async () => {
    const kubelet = () => sh('host-f', 'systemctl show -p MainPID kubelet');
    const before = await kubelet();
    expectOk(await nodejoin('add', 'host-d', '--yes', '--json', '--no-isolate'));
    await Promise.all(['host-d', 'host-f'].map(expectReleased));
    expect(await kubelet()).toBe(before);
    expect(await sh('host-f', 'grep -c "kubekey hosts BEGIN" /etc/hosts')).toBe('1\n');
    expect(await hostsEntry('host-f', 'host-d')).toBe('192.0.2.14');
  });
});
