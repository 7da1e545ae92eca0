// The command against a stand-in API and stand-in hosts. Real removals are in test/full/removal.test.ts.
import { beforeEach, describe, expect, test } from 'vitest';
import { configText, failure, nodejoin, nodeOf, startWorld, world } from '../../support/stand-in-world.js';
import { mount } from '../leftovers/hosts.js';
import { budget, claiming, pod, volume } from './objects.js';

const workers = ['host-b', 'host-c', 'host-d'];
const clean = { kubelet: false, leftovers: false, credentials: false };
beforeEach(() => startWorld(workers));

async function run(names: string, flags = {}, answer?) {
  world.answer = answer;
  const report = await nodejoin(`remove ${names}`, { yes: true, ...flags });
  const findings = report.hosts.flatMap((host) => host.findings);
  return {
    ...report,
    errors: findings.filter(({ severity, fix }) => severity === 'error' && fix !== 'done').map(({ id }) => id),
    said: JSON.stringify(findings),
  };
}

const drains = () => world.changes.flatMap((change) => /^api: drain (.*)/.exec(change)?.[1] ?? []);
const everything = () => structuredClone([world.objects, world.hosts, configText()]);

function expectRemoved(name: string) {
  expect([nodeOf(name), world.hosts[name]]).toMatchObject([undefined, clean]);
  expect(configText()).not.toContain(name);
}

test('an ordinary node goes with no alarm, and keeps no credential', async () => {
  world.pods = [pod('web', 'host-d', { volumes: [{ configMap: {} }, { projected: {} }] })];
  expect(await run('host-d')).toMatchObject({ outcome: 'ok', errors: [] });
  expectRemoved('host-d');
});

test('--check lists the cost, and changes nothing', async () => {
  world.pods = [pod('web', 'host-d'), pod('db', 'host-d', claiming('db')), pod('elsewhere', 'host-b')];
  world.persistentvolumes = [volume('db', { hostPath: { path: '/srv/db' } })];
  const before = everything();
  expect((await run('host-d', { check: true })).outcome).toBe('blocked');
  const { outcome, hosts, configDiff } = await run('host-d', { check: true, deleteVolumes: true });
  expect([outcome, configDiff]).toEqual(['ok', expect.stringMatching(/^-.*host-d/m)]);
  expect(hosts[0].actions.find(({ id }) => id === 'drain').items).toEqual([
    'evict shop/web',
    'evict shop/db',
    'leave behind the volume db of shop/db in /srv/db, used by shop/db',
  ]);
  expect(everything()).toEqual(before);
});

test('a volume is given up only by --delete-volumes', async () => {
  world.pods = [pod('db', 'host-d', claiming('db'))];
  world.persistentvolumes = [volume('db', { hostPath: { path: '/srv/db' } })];
  const before = everything();
  expect(await run('host-d', { deleteLocalData: true, skip: ['local-volumes'] })).toMatchObject({
    outcome: 'blocked',
    errors: ['local-volumes'],
    said: expect.stringContaining('used by shop/db'),
  });
  expect(everything()).toEqual(before);
  expect((await run('host-d', { deleteVolumes: true })).outcome).toBe('ok');
});

test('an emptyDir is given up only by --delete-local-data', async () => {
  world.pods = [pod('cache', 'host-d', { volumes: [{ emptyDir: {} }] })];
  expect((await run('host-d', { deleteVolumes: true })).errors).toEqual(['local-data']);
  expect((await run('host-d', { deleteLocalData: true })).outcome).toBe('ok');
});

test('data that lands after the plan was made is not drained', async () => {
  const late = pod('late', 'host-d', { volumes: [{ emptyDir: {} }] });
  world.after = (change) => change.includes('(cordoned)') && (world.pods = [late]);
  expect((await run('host-d')).errors).toEqual(['plan-changed']);
  expect([drains(), nodeOf('host-d').spec.unschedulable]).toEqual([[], false]);
});

describe('while the operator reads the plan', () => {
  const runAsPodsBecome = (pods) => run('host-d', { yes: undefined }, async () => ((world.pods = pods), 'y'));

  test.each([
    ["a CronJob's pod may come", [pod('report-2', 'host-d', {}, { kind: 'Job' })]],
    ['the last pod may go', []],
  ])('%s', async (_, pods) => {
    world.pods = [pod('report-1', 'host-d', {}, { kind: 'Job' })];
    expect((await runAsPodsBecome(pods)).outcome).toBe('ok');
  });

  test('no data may land', async () => {
    const pods = [pod('cache', 'host-d', { volumes: [{ emptyDir: {} }] })];
    expect((await runAsPodsBecome(pods)).error.code).toBe('plan-changed');
    expect(drains()).toEqual([]);
  });
});

test("nodejoin's own probe pods and smoke Jobs count for nothing", async () => {
  world.jobs = [{ metadata: { uid: 'owner' } }];
  world.pods = [
    pod('probe', 'host-d', {}, { kind: '', labels: { 'nodejoin/verification': 'x' } }),
    pod('smoke', 'host-d', { nodeSelector: { 'kubernetes.io/hostname': 'host-d' } }, { kind: 'Job' }),
  ];
  expect(await run('host-d')).toMatchObject({ outcome: 'ok', errors: [] });
});

test('a pod whose only other node goes too blocks the whole command', async () => {
  for (const name of ['host-c', 'host-d']) nodeOf(name).metadata.labels.pool = 'ci';
  world.pods = [pod('agent', 'host-d', { nodeSelector: { pool: 'ci' } })];
  const before = everything();
  expect((await run('host-d', { check: true })).errors).toEqual([]);
  const blocked = { errors: ['pods-stranded'], said: expect.stringContaining('shop/agent') };
  expect(await run('host-c host-d')).toMatchObject(blocked);
  expect(everything()).toEqual(before);
  expect((await run('host-c host-d', { skip: ['pods-stranded'] })).outcome).toBe('ok');
});

test('removing every worker is blocked', async () => {
  expect((await run(workers.join(' '))).errors).toEqual(workers.map(() => 'last-worker'));
  expect(drains()).toEqual([]);
});

test('a budget that can never allow the eviction blocks before the cordon', async () => {
  [world.pods, world.poddisruptionbudgets] = [[pod('web', 'host-d')], [budget('web', 1, 1)]];
  expect((await run('host-d')).errors).toEqual(['disruption-budget']);
  expect(nodeOf('host-d').spec.unschedulable).toBeUndefined();
});

test('a failed drain stops the command, and the later nodes are left as they were', async () => {
  world.stuck = ['host-c'];
  expect(await run('host-c host-d')).toMatchObject({ outcome: 'failed', errors: ['drain-failed'] });
  expect(drains()).toEqual(['host-c']);
  expect([nodeOf('host-d').spec.unschedulable, world.hosts['host-d'].kubelet]).toEqual([false, true]);
});

test('it prints the `add` that brings the labels and taints back', async () => {
  nodeOf('host-d').metadata.labels.pool = 'ci';
  nodeOf('host-d').spec.taints = [{ key: 'dedicated', value: 'ci', effect: 'NoSchedule' }];
  expect((await run('host-d')).notes.join('\n')).toContain(
    'nodejoin add host-d --address 192.0.2.14 --label pool=ci --taint dedicated=ci:NoSchedule',
  );
});

describe('the same command finishes', () => {
  /** The last change that is allowed is made, but its answer never comes, and only the lock is given back after it. */
  function cutAfter(allowed: number) {
    const cut = (change, counts) => {
      if (!change.includes('lease') && (allowed -= counts) <= 0) throw failure('interrupted', 'invalid');
    };
    Object.assign(world, { before: (change) => cut(change, 0), after: (change) => cut(change, 1) });
  }

  test('after a cut at any of its changes', async () => {
    let allowed = 1;
    for (; ; allowed++) {
      // A password that workers share goes only to an address that the cluster vouches for, or did.
      startWorld(workers, ', password: shared-by-all');
      for (const name of workers) world.hosts[name].login = (login) => expect(login.passwordBorrowed).toBe(false);
      world.pods = [pod('web', 'host-c')];
      cutAfter(allowed);
      if ((await run('host-c host-d')).outcome === 'ok') break;
      cutAfter(Infinity);
      expect(await run('host-c host-d'), `after ${allowed} changes`).toMatchObject({ outcome: 'ok' });
      for (const name of ['host-c', 'host-d']) expectRemoved(name);
    }
    expect(allowed).toBeGreaterThan(12);
  });

  test('a host whose cleaning was blocked, though its Node and its entry are gone', async () => {
    world.hosts['host-d'].facts.mounts = [mount('/var/lib/kubelet/pods/1/volumes/kubernetes.io~nfs/data', 'nfs4')];
    expect((await run('host-d')).errors).toContain('live-volume-mounts');
    expect([nodeOf('host-d'), world.hosts['host-d']]).toMatchObject([
      undefined,
      { credentials: false, leftovers: true },
    ]);
    expect(configText()).not.toContain('host-d');
    world.hosts['host-d'].facts.mounts = [];
    expect((await run('host-d')).outcome).toBe('ok');
    expectRemoved('host-d');
    expect((await run('host-d')).said).toContain('node-unknown');
  });
});
