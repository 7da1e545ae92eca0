import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import {
  exec,
  images,
  writeFile,
  kkCalls,
  kubectl,
  lab,
  pauseKk,
  profile,
  readConfig,
  reset,
  sh,
  waitFor,
  WORK_DIR,
} from '../lab/harness.js';
import { errorIds, expectExit, expectHeld, expectReleased, findNode, start } from '../support/lab-cluster.js';

const add = ['add', 'host-d', '--yes'];

describe.runIf(profile === 'current')('recovery', () => {
  let original;
  beforeAll(async () => void (original = await readConfig()));
  afterEach(() => reset('host-d'));

  async function expectSafeThenFinish() {
    const config = await readConfig();
    expect(
      config
        .split('\n')
        .filter((line) => !line.includes('host-d'))
        .join('\n'),
    ).toBe(original);
    if (await findNode('host-d')) await expectHeld('host-d');
    else expect(config).toBe(original);
    await expectExit(0, ...add);
    await expectReleased('host-d');
  }

  it('finishes after a second Ctrl-C has ended kk', async () => {
    const kk = await pauseKk('before-join');
    const run = start(...add);
    const pid = await kk.reached();
    await run.kill('SIGINT');
    await run.reaches(/Stopping/);
    await run.kill('SIGINT');
    await run.done;
    await waitFor(async () => (await exec('bastion', ['kill', '-0', String(pid)])).code !== 0, { timeoutMs: 10_000 });
    await kk.resume();
    await expectSafeThenFinish();
  });

  it('finishes after the host goes down in the middle of the join', async () => {
    const kk = await pauseKk('before-join');
    const run = start(...add);
    await kk.reached();
    await lab('stop', 'host-d');
    await kk.resume();
    expect((await run.done).code).toBe(1);
    await lab('start', 'host-d');
    await expectSafeThenFinish();
  });

  it("finishes after the config's disk fills up", async () => {
    await sh('bastion', 'mkdir -p /mnt/small; mount -t tmpfs -o size=1m none /mnt/small');
    try {
      // It fills its last page, so that any edit needs another.
      const padded = `${original.padEnd(4095, '#')}\n`;
      await writeFile('bastion', '/mnt/small/config-sample.yaml', padded);
      const elsewhere = [...add, '-f', '/mnt/small/config-sample.yaml', '--kk', `${WORK_DIR}/kk`];
      const kk = await pauseKk('after-join');
      const run = start(...elsewhere);
      await kk.reached();
      await exec('bastion', ['sh', '-c', 'cat /dev/zero >/mnt/small/filler']);
      await kk.resume();
      expect((await run.done).code).toBe(1);
      expect(await sh('bastion', 'cat /mnt/small/config-sample.yaml; rm /mnt/small/filler')).toBe(padded);
      await expectHeld('host-d');
      await expectExit(0, ...elsewhere);
      expect(await sh('bastion', 'cat /mnt/small/config-sample.yaml')).toContain('- host-d');
    } finally {
      await sh('bastion', 'umount /mnt/small');
    }
  });

  it('joins once when two runs start together', async () => {
    const callsBefore = (await kkCalls()).length;
    const results = await Promise.all([start(...add).done, start(...add).done]);
    expect(results.map(({ code }) => code).sort()).toEqual([0, 5]);
    expect(await kkCalls()).toHaveLength(callsBefore + 1);
    await expectReleased('host-d');
  });

  it('holds a Node again that lost its hold during the join', async () => {
    const kk = await pauseKk('after-join');
    const run = start(...add, '--json');
    await kk.reached();
    await kubectl('annotate', 'node', 'host-d', 'nodejoin/hold-');
    await kk.resume();
    expect(JSON.parse((await run.done).stdout).hosts[0].findings).toContainEqual(
      expect.objectContaining({ id: 'hold-lost' }),
    );
    await expectReleased('host-d');
  });

  it('lets a static pod start that is there before the kubelet is', async () => {
    const container = {
      name: 'main',
      image: images.busybox,
      command: ['sleep', '3600'],
      resources: { requests: { cpu: '25m' } },
    };
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'early' },
      spec: { hostNetwork: true, containers: [container] },
    };
    const run = 'mkdir -p /etc/kubernetes/manifests; echo "$POD" >/etc/kubernetes/manifests/early.json';
    await writeFile(
      'bastion',
      '/root/static.yaml',
      JSON.stringify({ version: 1, hooks: { 'before-join': [{ run }] } }),
    );
    await expectExit(
      0,
      ...add,
      '--engine',
      'kubeadm',
      '-p',
      '/root/static.yaml',
      '--var',
      `POD=${JSON.stringify(pod)}`,
    );
    await kubectl('wait', '--for=condition=Ready', '--timeout=30s', 'pod/early-host-d');
  });

  it('removes a dead host only once it is dead, with a warning', async () => {
    await expectExit(0, ...add, '--engine', 'kubeadm');
    expect(errorIds(await expectExit(3, 'remove', 'host-d', '--unreachable', '--yes'))).toEqual(['node-alive']);
    await lab('stop', 'host-d');
    await kubectl(
      'patch',
      'node',
      'host-d',
      '--subresource=status',
      '-p',
      '{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}',
    );
    await kubectl('-n', 'kube-node-lease', 'delete', 'lease', 'host-d');
    const { hosts } = await expectExit(0, 'remove', 'host-d', '--unreachable', '--yes', '--delete-local-data');
    expect(hosts[0].findings).toContainEqual(
      expect.objectContaining({ id: 'may-register-again', severity: 'warning' }),
    );
    expect([await findNode('host-d'), await readConfig()]).toEqual([undefined, original]);
  });

  it('works through a kubeconfig given by flag', async () => {
    await sh('bastion', 'kubectl config view --raw >/root/given.kubeconfig');
    const { notes } = await expectExit(0, 'verify', 'host-b', '--kubeconfig', '/root/given.kubeconfig');
    expect(notes.join()).toContain('with /root/given.kubeconfig');
  });
});
