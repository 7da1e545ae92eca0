// `add` against a real kk 3.1.12 or 4.0.6, named by NODEJOIN_LAB_KK. See docs/kubekey.md.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { exec, lab, profile, reset, sh } from '../lab/harness.js';
import { etcOf } from '../support/direct-lab.js';
import { expectReleased } from '../support/lab-cluster.js';
import { configFlags, endpointLines, expectNoTraces, hostsEntry } from '../support/lab-kk.js';

const tokens = () => sh('host-a', 'kubeadm token list | grep -c authentication || true');

describe.runIf(profile === 'current' && process.env.NODEJOIN_LAB_KK)('a real kk', () => {
  let flags;
  beforeAll(async () => {
    await lab('kk', '3.1');
    const { stdout, stderr } = await exec('bastion', ['./kk', 'version']);
    const release = /"v4\./.test(stdout + stderr) ? '4' : '3.1';
    await lab('kk', release);
    // kk 3 pulls images with crictl, which the lab lacks.
    flags = release === '4' ? configFlags(release) : ['--', '--skip-pull-images'];
  });
  afterAll(() => reset('host-d', 'host-e'));

  const add = async (...args) => {
    const { code, stdout, stderr } = await exec('bastion', ['nodejoin', 'add', '--yes', ...args, ...flags]);
    expect(code, stderr + stdout).toBe(0);
  };

  it('joins a host, and leaves the workers as they were', async () => {
    const state = () => Promise.all([endpointLines(), etcOf('host-b'), etcOf('host-c'), tokens()]);
    const before = await state();
    await add('host-d');
    await expectReleased('host-d');
    expect(await state()).toEqual(before);
    expect(await hostsEntry('host-d', 'host-b')).toBe('192.0.2.12');
    await expectNoTraces();
  });

  it('joins a host that still has a kubelet binary, with --no-isolate', async () => {
    await sh('host-e', 'cp /opt/lab/kit/bin/kubelet /usr/local/bin/');
    await add('host-e', '--no-isolate');
    await expectReleased('host-e');
    expect(await hostsEntry('host-b', 'host-e')).toBe('192.0.2.15');
    for (const host of ['host-a', 'host-e']) expect(await hostsEntry(host, 'host-b')).toBe('192.0.2.12');
  });
});
