// The hold when something takes it away, and the cordons of `verify`.
import { afterAll, afterEach, describe, expect, it } from 'vitest';
import { fault, heal, images, kkCalls, kubectl, kubectlJson, lab, pauseKk, profile } from '../lab/harness.js';
import { reset, sh, spawnOn, waitFor, writeFile } from '../lab/harness.js';
import { joinTokens } from '../support/direct-lab.js';
import { apply, errorIds, expectExit, expectHeld, expectReleased, findNode, start } from '../support/lab-cluster.js';
import { findingIds } from '../support/lab-kk.js';
import { watchNode } from '../support/lab-watch.js';

const add = ['add', 'host-d', '--yes'];
const heldTaint = expect.objectContaining({ key: 'nodejoin/held' });
const cordoned = async () =>
  (await kubectlJson('get', 'nodes')).items
    .filter(({ spec }) => spec.unschedulable)
    .map(({ metadata }) => metadata.name);

async function playbookWith(hooks) {
  await writeFile('bastion', '/root/hold.yaml', JSON.stringify({ version: 1, hooks }));
  return ['-p', '/root/hold.yaml'];
}

async function comesBack() {
  await sh('host-d', 'systemctl restart kubelet');
  return waitFor(() => findNode('host-d'));
}

describe('the hold', () => {
  afterEach(() => Promise.all([reset('host-d'), kubectl('delete', 'pod', 'eager', '--ignore-not-found', '--now')]));

  it('has no gap when the placeholder is deleted while kk runs', async () => {
    const containers = [{ name: 'main', image: images.pause }];
    const spec = { nodeSelector: { 'kubernetes.io/hostname': 'host-d' }, containers };
    await apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'eager' }, spec });
    const kk = await pauseKk('before-join');
    const run = start(...add, '--json');
    await kk.reached();
    await kubectl('delete', 'node', 'host-d');
    const watch = watchNode('host-d');
    await kk.resume();
    const { code, stdout } = await run.done;
    await watch.expectHeldUntilProved().finally(watch.stop);
    expect([code, findingIds(JSON.parse(stdout))], stdout).toEqual([0, expect.arrayContaining(['hold-lost'])]);
  });

  it.each(['kubekey', 'kubeadm'])('outlasts the deletion of a Node that %s joined, until release', async (engine) => {
    const run = 'if [ ! -e /tmp/deleted ]; then touch /tmp/deleted; kubectl delete node host-d; fi';
    await sh('bastion', 'rm -f /tmp/deleted');
    const args = [...add, '--engine', engine, ...(await playbookWith({ 'after-join': [{ run, on: 'bastion' }] }))];
    const report = await expectExit(1, ...args);
    expect([errorIds(report), report.hosts[0].state]).toEqual([['node-deleted'], 'abandoned']);
    expect((await comesBack()).spec.taints).toContainEqual(heldTaint);
    // The new Node has another pod range, which the CNI's pod reads only as it starts.
    await kubectl('delete', 'pods', '-A', '--field-selector', 'spec.nodeName=host-d', '--now');
    const range = await waitFor(async () => (await findNode('host-d')).spec.podCIDR);
    await waitFor(() => sh('host-d', `grep -F ${range.replace('.0/', '.1/')} /run/flannel/subnet.env`));
    await expectExit(4, 'verify', 'host-d');
    expect((await findNode('host-d')).spec.taints).toContainEqual(heldTaint);

    await expectExit(0, ...args);
    await expectReleased('host-d');
    await kubectl('delete', 'node', 'host-d');
    expect((await comesBack()).spec.taints ?? []).not.toContainEqual(heldTaint);
  });
});

describe.runIf(profile === 'current')('a join that does not get to its end', () => {
  afterEach(() => reset('host-d').then(() => lab('kk', '3.1')));

  it('stays held when kk fails after the registration, and is checked again before kk runs again', async () => {
    await sh(
      'bastion',
      `sed -i 's|^spec:$|&\\n  system: {postInstall: [{name: late, bash: "test ! -e /tmp/refuse"}]}|' config-sample.yaml`,
    );
    await sh('host-d', 'touch /tmp/refuse');
    expect(errorIds(await expectExit(1, ...add))).toEqual(['kk-unfinished']);
    await expectHeld('host-d');
    expect(errorIds(await expectExit(4, 'verify', 'host-d'))).toEqual(['release-withheld']);

    await sh('host-d', 'rm /tmp/refuse');
    await fault('kk-rewrites-existing', 'host-a');
    expect(errorIds(await expectExit(3, ...add).finally(() => heal('host-a')))).toContain('kk-rewrites-existing');
    await expectExit(0, ...add);
    await expectReleased('host-d');
    expect((await kkCalls()).slice(-2).map(({ config }) => config.includes('name: host-b'))).toEqual([false, false]);
  });

  it('has its after-release hook run by the next add', async () => {
    const run = 'echo ran >>/tmp/hook; test -e /tmp/go || sleep 60';
    await sh('bastion', 'rm -f /tmp/hook /tmp/go');
    const killed = start(
      ...add,
      '--engine',
      'kubeadm',
      ...(await playbookWith({ 'after-release': [{ run, on: 'bastion' }] })),
    );
    await waitFor(() => sh('bastion', 'cat /tmp/hook'), { timeoutMs: 180_000 });
    await killed.kill('SIGKILL');
    await sh('bastion', 'touch /tmp/go');
    for (let turn = 0; turn < 2; turn++) await expectExit(0, ...add);
    expect(await sh('bastion', 'cat /tmp/hook')).toBe('ran\nran\n');

    await kubectl('cordon', 'host-d');
    const { stdout } = await start(...add).done;
    expect([stdout.includes('but cordoned'), stdout.includes('nothing to do')], stdout).toEqual([true, false]);
  });

  it("revokes its own token, and not another run's", async () => {
    const metadata = {
      name: 'bootstrap-token-others',
      namespace: 'kube-system',
      labels: { 'nodejoin/join-token': 'true' },
    };
    const run = start(...add, '--engine', 'kubeadm');
    await run.reaches(/^> Joining/m);
    await apply({ apiVersion: 'v1', kind: 'Secret', metadata });
    await run.done;
    const left = await joinTokens();
    await kubectl('-n', 'kube-system', 'delete', 'secret', metadata.name, '--ignore-not-found');
    expect(left).toBe('secret/bootstrap-token-others\n');
  });

  it('is not what a closed terminal leads to, under nohup', async () => {
    const kk = await pauseKk('before-join');
    const run = spawnOn('bastion', ['nohup', 'nodejoin', ...add]);
    await kk.reached();
    for (let turn = 0; turn < 2; turn++) await run.kill('SIGHUP');
    await kk.resume();
    expect((await run.done).code).toBe(0);
    await expectReleased('host-d');
  });
});

describe.runIf(profile === 'current')("a dead Node's labels and taints", () => {
  afterAll(() => reset('host-d'));

  it('go to the host that takes its name, even by way of a failed join', async () => {
    await Promise.all([fault('node-name-taken', 'host-d'), fault('join-fails', 'host-d')]);
    await kubectl('label', 'node', 'host-d', 'pool=db');
    await kubectl('taint', 'node', 'host-d', 'dedicated=db:NoSchedule');
    const { hosts } = await expectExit(6, 'check', 'host-d', '--fix', 'node-name-taken');
    expect(hosts[0].actions.find(({ id }) => id === 'hold').items).toEqual([
      'label lab/dead=',
      'label pool=db',
      'taint dedicated=db:NoSchedule',
    ]);
    await expectExit(1, ...add, '--fix', 'node-name-taken');
    await expectExit(0, ...add, '--engine', 'kubeadm');
    const { metadata, spec } = await findNode('host-d');
    expect([metadata.labels.pool, spec.taints]).toEqual([
      'db',
      expect.arrayContaining([{ key: 'dedicated', value: 'db', effect: 'NoSchedule' }]),
    ]);
    expect(await kubectl('-n', 'kube-system', 'get', 'configmaps', '-o', 'name')).not.toContain('nodejoin-marks');
  });
});

describe.runIf(profile === 'current')('verify --all --cordon', () => {
  afterEach(async () => {
    await heal('host-c');
    await kubectl('uncordon', 'host-a', 'host-b', 'host-c');
  });

  it.each([
    ['ssh-auth', []],
    ['cluster-dns-down', []],
    ['host-firewall', ['host-c']],
  ])('with %s cordons %j', async (name, expected) => {
    await fault(name, 'host-c');
    const { code } = await start('verify', '--all', '--cordon', '--timeout', '5s').done;
    expect([code === 0, await cordoned()]).toEqual([false, expected]);
  });
});
