// The command against a stand-in API and stand-in hosts. Real removals are in test/full/removal.test.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { toClusterNode } from '../../../src/cluster/nodes.js';
import { remove } from '../../../src/commands/remove.js';
import { NodejoinError } from '../../../src/model/errors.js';
import { gravest } from '../../../src/model/report.js';
import { addressFor, clusterSnapshot, hostFacts, hostSpec } from '../../support/facts.js';
import { fakeApi } from '../../support/fake-api.js';
import { cluster } from '../kubekey-config/fixtures.js';
import { joined, mount, ourCa, paths } from '../leftovers/hosts.js';
import { folderWith } from '../settings/folder.js';
import { budget, claiming, pod, volume } from './objects.js';

const world = vi.hoisted(() => ({}) as any);
vi.mock('../../../src/commands/session.js', () => ({ openSession: (_, workspace) => world.open(workspace) }));
vi.mock('../../../src/commands/phases/observe.js', () => ({
  observeHosts: async (_, session, [name]) => [{ spec: hostSpec(name), facts: await session.facts(name) }],
}));
vi.mock('../../../src/leftovers/clean.js', () => ({
  retireKubelet: ({ name }) => world.change(() => (world.hosts[name].kubelet = false)),
  clean: ({ name }) => world.change(() => (world.hosts[name].leftovers = false)),
}));
vi.mock('../../../src/leftovers/credentials.js', () => ({
  removeCredentials: ({ name }) => world.change(() => (world.hosts[name].credentials = false)),
  removeCredentialsFromBackups: async () => [],
  credentialsOnNode: async () => [],
}));

const workers = ['host-b', 'host-c', 'host-d'];
const pathOf = (name: string) => `/api/v1/nodes/${name}`;
const nodeOf = (name: string) => world.objects.get(pathOf(name));
const configText = () => readFileSync(join(world.folder, 'config-sample.yaml'), 'utf8');
const clean = { kubelet: false, leftovers: false, credentials: false };

function factsOf(name: string) {
  const { kubelet, leftovers, mounts } = world.hosts[name];
  const overrides = {
    system: { machineId: name },
    membership: kubelet ? joined(200, { nodeName: name }) : undefined,
    leftovers: { paths: leftovers ? paths('/var/lib/kubelet/config.yaml', '/var/lib/kubelet') : [] },
    mounts,
  };
  return hostFacts(overrides, name);
}

function startWorld() {
  const { api, objects, put } = fakeApi();
  const entries = ['host-a', ...workers].map((name) => `\n  - {name: ${name}, address: ${addressFor(name)}}`).join('');
  const groups = `\n    etcd: [host-a]\n    master: [host-a]\n    worker: [${workers.join(', ')}]`;
  Object.assign(world, { objects, pods: [], jobs: [], persistentvolumes: [], poddisruptionbudgets: [] });
  Object.assign(world, { hosts: {}, drains: [], stuck: [], changesLeft: Infinity, onCordon: () => {} });
  world.folder = folderWith({ 'config-sample.yaml': cluster({ hosts: entries, groups }) });
  for (const name of workers) {
    world.hosts[name] = { kubelet: true, leftovers: true, credentials: true };
    put(pathOf(name), {
      metadata: { name, labels: { 'kubernetes.io/hostname': name } },
      spec: {},
      status: {
        addresses: [{ type: 'InternalIP', address: addressFor(name) }],
        conditions: [{ type: 'Ready', status: 'True' }],
        nodeInfo: { kubeletVersion: 'v1.31.4', machineID: name },
        allocatable: { pods: '110' },
      },
    });
  }
  /** The last change that is allowed is made, but its answer never comes, and nothing gets through after it. */
  world.change = async (act) => {
    const result = world.changesLeft > 0 && (await act());
    if (--world.changesLeft <= 0)
      throw new NodejoinError('Cut off.', { code: 'killed', outcome: 'invalid', remedy: '' });
    return result;
  };
  const writes = ['create', 'replace', 'delete'].map((verb) => [
    verb,
    (path, ...rest) => {
      if (verb === 'replace' && path.includes('/nodes/')) world.onCordon();
      return world.change(() => api[verb](path, ...rest));
    },
  ]);
  const kubectl = ([, name]) =>
    world.change(() => {
      world.drains.push(name);
      nodeOf(name).spec.unschedulable = true;
      if (world.stuck.includes(name)) return { code: 1, stderr: 'global timeout reached' };
      world.pods = world.pods.filter(({ spec }) => spec.nodeName !== name);
      return { code: 0 };
    });
  const list = async (path: string, { fieldSelector = '' } = {}) => {
    const [, only] = /^spec.nodeName=(.*)/.exec(fieldSelector) ?? [];
    return world[path.split('/').at(-1)!].filter(({ spec }) => !only || spec.nodeName === only);
  };
  world.open = async (workspace) => {
    const vouched = workers.filter(nodeOf);
    const session = {
      ...workspace,
      api: { ...api, ...Object.fromEntries(writes), kubectl, list },
      run: world.run,
      formerAddresses: new Map(),
      lock: async () => {},
      shell: async (name) => ({ name }),
      async facts(name) {
        // As for a password that workers share, which goes only to an address that the cluster vouches for.
        if (!vouched.includes(name) && !session.formerAddresses.has(name)) throw new Error(`No login to ${name}.`);
        return factsOf(name);
      },
      node: (name) => session.cluster.nodes.find((node) => node.name === name),
      async refreshNodes() {
        const nodes = workers.flatMap((name) => nodeOf(name) ?? []).map(toClusterNode);
        session.cluster = clusterSnapshot({ nodes, caCertificate: ourCa });
      },
    };
    await session.refreshNodes();
    return session;
  };
}
beforeEach(startWorld);

async function run(names: string, flags = {}, ask?) {
  const report: any = { outcome: 'ok', findings: [], hosts: [], notes: [] };
  const runFolder = folderWith({});
  world.run = { id: 'run', stop: new AbortController().signal, log() {}, file: (name) => join(runFolder, name) };
  const invocation: any = {
    options: { config: join(world.folder, 'config-sample.yaml'), yes: true, ...flags },
    report,
    run: world.run,
    ui: { phase: (_, work) => work(() => {}), ask },
    showPlan() {},
  };
  await remove(invocation, names.split(' ')).catch((error) => {
    if (error.code !== 'killed') throw error;
    report.outcome = 'interrupted';
  });
  const findings = report.hosts.flatMap((host) => host.findings);
  return {
    ...report,
    outcome: gravest([report.outcome, ...report.hosts.map((host) => host.outcome)]),
    errors: findings.filter(({ severity, fix }) => severity === 'error' && fix !== 'done').map(({ id }) => id),
    said: JSON.stringify(findings),
  };
}

const everything = () => structuredClone([world.objects, world.hosts, world.drains, configText()]);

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
  world.onCordon = () => (world.pods = [pod('late', 'host-d', { volumes: [{ emptyDir: {} }] })]);
  expect((await run('host-d')).errors).toEqual(['plan-changed']);
  expect([world.drains, nodeOf('host-d').spec.unschedulable]).toEqual([[], false]);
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
    await expect(runAsPodsBecome(pods)).rejects.toMatchObject({ code: 'plan-changed' });
    expect(world.drains).toEqual([]);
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
  expect(world.drains).toEqual([]);
});

test('a budget that can never allow the eviction blocks before the cordon', async () => {
  [world.pods, world.poddisruptionbudgets] = [[pod('web', 'host-d')], [budget('web', 1, 1)]];
  expect((await run('host-d')).errors).toEqual(['disruption-budget']);
  expect(nodeOf('host-d').spec.unschedulable).toBeUndefined();
});

test('a failed drain stops the command, and the later nodes are left as they were', async () => {
  world.stuck = ['host-c'];
  expect(await run('host-c host-d')).toMatchObject({ outcome: 'failed', errors: ['drain-failed'] });
  expect(world.drains).toEqual(['host-c']);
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
  test('after a cut at any of its changes', async () => {
    let allowed = 1;
    for (; ; allowed++) {
      startWorld();
      world.pods = [pod('web', 'host-c')];
      world.changesLeft = allowed;
      if ((await run('host-c host-d')).outcome === 'ok') break;
      world.changesLeft = Infinity;
      expect(await run('host-c host-d'), `after ${allowed} changes`).toMatchObject({ outcome: 'ok' });
      for (const name of ['host-c', 'host-d']) expectRemoved(name);
    }
    expect(allowed).toBeGreaterThan(12);
  });

  test('a host whose cleaning was blocked, though its Node and its entry are gone', async () => {
    world.hosts['host-d'].mounts = [mount('/var/lib/kubelet/pods/1/volumes/kubernetes.io~nfs/data', 'nfs4')];
    expect((await run('host-d')).errors).toContain('live-volume-mounts');
    expect([nodeOf('host-d'), world.hosts['host-d']]).toMatchObject([
      undefined,
      { credentials: false, leftovers: true },
    ]);
    expect(configText()).not.toContain('host-d');
    world.hosts['host-d'].mounts = [];
    expect((await run('host-d')).outcome).toBe('ok');
    expectRemoved('host-d');
    expect((await run('host-d')).said).toContain('node-unknown');
  });
});
