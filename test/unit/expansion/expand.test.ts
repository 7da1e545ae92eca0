// The command against a stand-in API and a stand-in for `add`. Real joins are in test/e2e/expansion.test.ts.
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { expand } from '../../../src/commands/expand.js';
import { NodejoinError } from '../../../src/model/errors.js';
import { reportOf } from '../../../src/workflow/report.js';
import { RunState } from '../../../src/workflow/run-state.js';
import { Runner } from '../../../src/workflow/runner.js';
import { clusterNode, clusterSnapshot, hostFacts } from '../../support/facts.js';
import { fakeApi } from '../../support/fake-api.js';
import { cluster } from '../kubekey-config/fixtures.js';
import { joined, otherCa, ourCa } from '../leftovers/hosts.js';
import { folderWith } from '../settings/folder.js';
import { hold } from './support.js';

const world = vi.hoisted(() => ({}) as any);
vi.mock('../../../src/workflow/session.js', () => ({ openSession: (_, workspace) => world.open(workspace) }));
vi.mock('../../../src/commands/check.js', () => ({ checkPhases: [] }));
vi.mock('../../../src/commands/add.js', () => ({
  addPhases: [
    {
      isNeeded: () => true,
      run: ({ state, hosts }) =>
        world.add(
          state,
          hosts.map(({ name }) => name),
        ),
    },
  ],
}));

const statePath = '/api/v1/namespaces/kube-system/configmaps/nodejoin';
const error = (id: string) => ({ id, severity: 'error', fix: 'none', summary: `${id} "here".` }) as any;
const wait = (minutes: number) => vi.setSystemTime(Date.now() + minutes * 60_000);

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2027-03-01T12:00Z') });
  const { api, objects } = fakeApi();
  const nodes = [clusterNode('host-b', { allocatable: { memory: '1Gi', cpu: '1' } })];
  const state = clusterSnapshot({ nodes, caCertificate: ourCa });
  Object.assign(world, { state, objects, fates: {}, facts: {}, pods: [], locks: 0, drops: 0, down: undefined });
  world.folder = folderWith({ 'config-sample.yaml': cluster() });
  world.open = async (workspace) => {
    if (world.down) throw world.down;
    const node = (name) => state.nodes.find((candidate) => candidate.name === name);
    const lock = async () => void world.locks++;
    const run = { stop: new AbortController().signal, stateFolder: world.folder };
    return {
      ...workspace,
      api: { ...api, list: async () => world.pods },
      cluster: state,
      node,
      lock,
      run,
      connections: { drops: () => world.drops },
      async facts(name) {
        if (world.facts[name] instanceof Error) throw world.facts[name];
        return hostFacts(world.facts[name]);
      },
    };
  };
  world.add = async (run, names) => {
    world.batches.push(names.join(' '));
    if (names.some((name) => world.fates[name] === 'invalid')) {
      throw new NodejoinError('No password.', { code: 'secret-missing', outcome: 'invalid', remedy: '' });
    }
    for (const name of names) {
      const [host, fate] = [run.host(name), world.fates[name] ?? 'ok'];
      const ran = (kind, status) => {
        host.will({ id: kind, step: { kind } });
        host.settle(kind, { status });
      };
      if (fate !== 'ok') host.halt(fate === 'cluster' ? 'blocked' : fate);
      if (fate !== 'ok') (fate === 'cluster' ? run : host).tell(error(`${fate}-cause`));
      if (host.halted === 'blocked') continue;
      ran('join', fate === 'failed' ? 'failed' : 'done');
      if (fate === 'ok') ran('release', 'done');
      if (fate === 'failed') continue;
      state.nodes = [
        ...state.nodes.filter((node) => node.name !== name),
        clusterNode(name, fate === 'ok' ? {} : { hold }),
      ];
    }
    wait(world.minutesPerBatch ?? 0);
  };
  world.minutesPerBatch = 0;
});
afterEach(() => vi.useRealTimers());

/** A run that is `killed` does no tidying up. */
async function tick(settings: string, { killed = false, check = false } = {}) {
  const inventory = join(world.folder, 'nodejoin.yaml');
  writeFileSync(inventory, `version: 1\n${settings}\n`);
  world.batches = [];
  const run = { id: 'run', stateFolder: world.folder, stop: new AbortController().signal, log() {} };
  const [state, runner] = [new RunState('expand'), new Runner(run, { draw: () => undefined as any })];
  const invocation: any = { options: { inventory, check }, run, state, runner, operator: { say() {} } };
  const output = await expand(invocation, []).catch((thrown) => {
    if (!(thrown instanceof NodejoinError)) throw thrown;
    state.error = thrown;
  });
  if (!killed) await runner.tidyUp();
  return { batches: world.batches, outcome: state.outcome, line: output?.text, report: reportOf(state, run.id) };
}

const due = (range: string, expansion = '') => `hosts: [{name: "${range}", due: now}]\nexpansion: {${expansion}}`;

test.each([
  ['', ['n1', 'n2 n3 n4 n5']],
  ['batchSize: 2, maxPerRun: 4', ['n1', 'n2 n3', 'n4']],
  ['canary: false, maxNodes: 4', ['n1 n2 n3']],
])('with {%s} it adds %j', async (limits, batches) => {
  expect(await tick(due('n[1:8]', limits))).toMatchObject({ batches, outcome: 'ok' });
});

test.each([
  ['hosts: [n1, {name: n2, due: 2027-03-02T00:00Z}]', 'n2: due from 2027-03-02 00:00 UTC'],
  [due('n1', 'maxNodes: 1'), 'maxNodes leaves no room for n1'],
  [due('n1', 'windows: [{from: 22:00, to: 04:00, zone: UTC}]'), 'the next opens at 2027-03-01 22:00 UTC'],
  ['hosts: [{name: n1, due: spare}]', 'the cluster has room'],
])('%j takes no lock and prints one line', async (settings, words) => {
  const { batches, outcome, line } = await tick(settings);
  expect([batches, outcome, world.locks]).toEqual([[], 'ok', 0]);
  expect(line).toMatch(new RegExp(`^Nothing to do: .*${words}.*\n$`));
});

test('a date that has passed is due', async () => {
  expect((await tick('hosts: [{name: n1, due: 2027-03-01T11:59Z}]')).batches).toEqual(['n1']);
});

test('no batch starts after the window has closed', async () => {
  world.minutesPerBatch = 45;
  expect((await tick(due('n[1:3]', 'windows: [{from: 11:00, to: 12:30, zone: UTC}]'))).batches).toEqual(['n1']);
});

test('a held canary stops everything until a run has verified it', async () => {
  world.fates.n1 = 'unverified';
  expect(await tick(due('n[1:3]'))).toMatchObject({ batches: ['n1'], outcome: 'unverified' });
  world.fates.n1 = 'blocked';
  expect(await tick(due('n[1:3]'))).toMatchObject({ batches: ['n1'], outcome: 'unverified' });
  world.fates.n1 = 'ok';
  expect(await tick(due('n[1:3]'))).toMatchObject({ batches: ['n1', 'n2', 'n3'], outcome: 'ok' });
});

test.each(['blocked', 'failed'])('a %s host is tried less and less often, and the next is the canary', async (fate) => {
  world.fates.n1 = fate;
  const settings = due('n[1:4]', 'retry: {first: 10m, longest: 30m}');
  expect(await tick(settings)).toMatchObject({ batches: ['n1', 'n2', 'n3 n4'], outcome: fate });
  const tries: number[] = [];
  for (let minutes = 10; minutes <= 90; minutes += 10) {
    wait(10);
    if ((await tick(settings)).batches.length > 0) tries.push(minutes);
  }
  expect(tries).toEqual([10, 30, 60, 90]);
});

test('a fault of the cluster stops the run, and is not held against the host', async () => {
  world.fates.n1 = 'cluster';
  expect(await tick(due('n[1:2]'))).toMatchObject({ batches: ['n1'], outcome: 'blocked' });
  world.fates.n1 = 'ok';
  expect((await tick(due('n[1:2]'))).batches).toEqual(['n1', 'n2']);
});

test('a host that has been seen as a member is never added again', async () => {
  await tick('');
  world.state.nodes = [];
  expect(await tick(due('host-b'))).toMatchObject({ batches: [], line: expect.stringContaining('was a member') });
});

describe('a host that no run has seen in the cluster', () => {
  test.each(['now', 'spare'])('is left out, when due %s, if its kubelet has a certificate of it', async (when) => {
    world.pods = [{ spec: { nodeName: 'host-b', containers: [{ resources: { requests: { memory: '1Ti' } } }] } }];
    world.facts.n1 = { membership: joined(404) };
    const settings = `hosts: [{name: n1, due: ${when}}]`;
    const leftOut = { batches: [], outcome: 'ok', line: expect.stringContaining('n1: was a member') };
    expect(await tick(settings, { check: true })).toMatchObject(leftOut);
    expect(world.objects.size).toBe(0);
    expect(await tick(settings)).toMatchObject(leftOut);
    world.facts = {};
    expect(await tick(settings)).toMatchObject(leftOut);
  });

  test('does not go to `add` when the look at it was cut off, and in the end lets the others by', async () => {
    world.facts.n1 = new NodejoinError('Lost.', { code: 'connection-lost', remedy: '' });
    for (let run = 0; run < 4; run++)
      expect(await tick(due('n[1:2]'))).toMatchObject({ batches: [], outcome: 'failed' });
    expect((await tick(due('n[1:2]'))).batches).toEqual(['n2']);
  });

  test("is left to `add` to judge if it has no certificate, or another cluster's", async () => {
    world.facts = {
      n1: { membership: joined(null, { nodeName: null }) },
      n2: { membership: joined(null, {}, otherCa) },
    };
    expect((await tick(due('n[1:2]'))).batches).toEqual(['n1', 'n2']);
  });
});

test('a node that is taken out while it is held is not added again', async () => {
  world.fates.n1 = 'unverified';
  await tick(due('n1'));
  world.state.nodes.pop();
  expect((await tick(due('n1'))).batches).toEqual([]);
});

test('a held node that `remove` has begun on is not released', async () => {
  const state = { version: 1, members: [], failures: [], removals: [{ name: 'n1', labels: {}, taints: [] }] };
  world.objects.set(statePath, { metadata: {}, data: { 'expand.json': JSON.stringify(state) } });
  world.state.nodes.push(clusterNode('n1', { hold }));
  expect(await tick(due('n[1:2]'))).toMatchObject({ batches: [], outcome: 'unverified' });
});

test('a released node whose hooks were cut off goes to `add` again', async () => {
  world.state.nodes.push(clusterNode('n1', { afterRelease: 'default' }));
  expect((await tick(due('n1'))).batches).toEqual(['n1']);
  expect((await tick(due('n1'))).batches).toEqual([]);
});

test('a join that lost a connection is tried again at once, but not for ever', async () => {
  const { add } = world;
  world.fates.n1 = 'failed';
  world.add = (...args) => {
    world.drops++;
    return add(...args);
  };
  const tries: number[] = [];
  for (let run = 0; run < 6; run++) tries.push((await tick(due('n1'))).batches.length);
  expect(tries).toEqual([1, 1, 1, 1, 0, 0]);
});

test("so is one in which only kk's connection was lost", async () => {
  const { add } = world;
  world.fates.n1 = 'failed';
  world.add = async (run, names) => {
    await add(run, names);
    run.host('n1').findings = [error('connection-lost')];
  };
  await tick(due('n1'));
  expect((await tick(due('n1'))).batches).toEqual(['n1']);
});

test('the state that the first release wrote is honoured', async () => {
  const text =
    '{"version":1,"members":["n1"],"failures":[{"name":"n2","count":1,"at":"2027-03-01T11:59:00.000Z",' +
    '"cause":"ssh-auth"}],"lastSpareAt":"2027-03-01T11:58:00.000Z"}';
  world.objects.set(statePath, { metadata: {}, data: { 'expand.json': text } });
  const { line } = await tick('hosts: [{name: "n[1:2]", due: now}, {name: s1, due: spare}]');
  expect(line).toMatch(/n1: was a member.*n2: failed with ssh-auth.*cool-down/);
});

test.each(['{', '{"version":2,"members":[],"failures":[]}', '{"version":1}'])('the state %s stops it', async (text) => {
  world.objects.set(statePath, { metadata: {}, data: { 'expand.json': text } });
  expect(await tick(due('n1'))).toMatchObject({ batches: [], outcome: 'blocked' });
});

describe('spares', () => {
  const settings = 'hosts: [{name: "s[1:4]", due: spare}]';
  beforeEach(() => {
    world.pods = [{ spec: { nodeName: 'host-b', containers: [{ resources: { requests: { memory: '1Ti' } } }] } }];
  });

  test('join one to a cool-down, and one that is blocked does not use it up', async () => {
    world.fates.s1 = 'blocked';
    expect((await tick(settings)).batches).toEqual(['s1', 's2']);
    wait(29);
    expect((await tick(settings)).line).toContain('cool-down');
    wait(1);
    expect((await tick(settings)).batches).toEqual(['s3']);
  });

  test('wait for a later run when a held node has just been released', async () => {
    world.state.nodes.push(clusterNode('n1', { hold }));
    expect((await tick(settings)).batches).toEqual(['n1']);
  });

  test('one whose run died before the join began need not wait for the cool-down', async () => {
    const { add } = world;
    world.add = () => Promise.reject(new NodejoinError('killed', { code: 'interrupted', remedy: '' }));
    await tick(settings, { killed: true });
    world.add = add;
    expect((await tick(settings)).batches).toEqual(['s1']);
    expect((await tick(settings)).batches).toEqual([]);
  });

  test('wait for a later run when a due host has just joined', async () => {
    expect((await tick('hosts: [{name: s1, due: spare}, {name: n1, due: now}]')).batches).toEqual(['n1']);
  });

  test('a run that dies in the join lets no second one in, and the next finishes the first', async () => {
    const { add } = world;
    world.add = async () => {
      world.state.nodes.push(clusterNode('s1', { hold, registered: false }));
      throw new NodejoinError('killed', { code: 'interrupted', remedy: '' });
    };
    await tick(settings);
    expect(world.objects.get(statePath).data['expand.json']).toContain('"lastSpareAt":"2027-03-01T12:00');
    world.add = add;
    expect((await tick(settings)).batches).toEqual(['s1']);
    expect((await tick(settings)).batches).toEqual([]);
  });
});

describe('a pod that is still Pending after a spare has joined for it', () => {
  const settings = 'hosts: [{name: "s[1:3]", due: spare}]\nexpansion: {spares: {memoryAbove: 100%}}';
  const condition = { type: 'PodScheduled', message: 'Insufficient memory', lastTransitionTime: '2027-03-01T11:00Z' };
  const pod = (name: string, memory: string, nodeName?: string) => ({
    metadata: { namespace: 'ci', name },
    spec: { nodeName, containers: [{ resources: { requests: { memory } } }] },
    status: { conditions: [condition] },
  });
  const later = (...pods: object[]) => {
    world.pods = pods;
    wait(31);
    return tick(settings);
  };
  beforeEach(async () => expect((await later(pod('agent', '2Gi'))).batches).toEqual(['s1']));

  test('gets no second one, under a new name or once the first is taken out', async () => {
    expect((await later(pod('agent', '2Gi'))).line).toContain('s1 did not help the Pending pod ci/agent');
    expect((await later(pod('agent-again', '2Gi'))).batches).toEqual([]);
    world.state.nodes.pop();
    expect((await later(pod('agent', '2Gi'))).batches).toEqual([]);
  });

  test.each([
    ['a replica of it runs there', pod('replica', '2Gi', 's1')],
    ['other pods have filled that one', pod('other', '7Gi', 's1')],
    ['another pod needs one', pod('other', '3Gi')],
  ])('does not stop a second one if %s', async (_, other) => {
    expect((await later(pod('agent', '2Gi'), other)).batches).toEqual(['s2']);
  });

  test('is forgotten once it has gone', async () => {
    await later();
    expect((await later(pod('agent', '2Gi'))).batches).toEqual(['s2']);
  });
});

describe('notifications', () => {
  async function receiver(webhook = '') {
    const seen = { posts: [] as any[], answer: [200, ''] as [number, string] | undefined, settings: '' };
    const server = createServer((request, response) =>
      request.on('data', (body) => {
        seen.posts.push(JSON.parse(body));
        if (seen.answer) response.writeHead(seen.answer[0]).end(seen.answer[1]);
      }),
    );
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${(server.address() as any).port}/token`;
    seen.settings = `${due('n1')}\nnotify: {metricsFile: m.prom, webhook: {url: "${url}", ${webhook}}}`;
    return seen;
  }

  test('are posted once for each change', async () => {
    const { posts, settings } = await receiver();
    const twice = async () => {
      await tick(settings);
      await tick(settings);
      wait(600);
    };
    world.fates.n1 = 'blocked';
    await twice();
    await twice();
    world.fates.n1 = 'ok';
    await twice();
    world.down = new NodejoinError('Another run is at work.', { code: 'busy', outcome: 'busy', remedy: '' });
    await twice();
    world.down = new NodejoinError('No control-plane host answers.', { code: 'api-unreachable', remedy: '' });
    await twice();
    world.down = undefined;
    await twice();
    expect(posts.map(({ outcome, summary }) => [outcome, summary])).toEqual([
      ['blocked', 'Could not add n1 (blocked-cause).'],
      ['ok', 'Added n1.'],
      ['failed', 'No control-plane host answers.'],
      ['ok', 'Nothing stops expansion any more.'],
    ]);
  });

  test('that a killed run owed go out with the next, once', async () => {
    const { posts, settings } = await receiver();
    await tick(settings, { killed: true });
    world.state.nodes.at(-1).afterRelease = 'default';
    await tick(settings);
    await tick(settings);
    expect(posts).toMatchObject([{ added: ['n1'], summary: 'Added n1.' }]);
  });

  test('keep any text inside the strings of a template', async () => {
    const { posts, settings } = await receiver(`body: '{"text": "{{cluster}}: {{ summary }}"}'`);
    world.fates.n1 = 'cluster';
    await tick(settings);
    expect(posts).toEqual([{ text: 'harbour: cluster-cause "here".' }]);
  });

  test.each([[[500, '']], [[200, '{"errcode":310000}']], [undefined]])(
    'that get the answer %j do not fail the run, and go out with the next',
    async (answer: any) => {
      const seen = await receiver('timeout: 1s');
      seen.answer = answer;
      expect(await tick(seen.settings)).toMatchObject({
        outcome: 'ok',
        report: { findings: [{ id: 'webhook-failed' }] },
      });
      seen.answer = [200, '{"errcode":0}'];
      await tick(seen.settings);
      await tick(seen.settings);
      expect(seen.posts.map(({ added }) => added)).toEqual([['n1'], ['n1']]);
    },
  );

  test('the metrics keep what a run could not measure', async () => {
    const settings = `${due('n[1:2]')}\nnotify: {metricsFile: m.prom}`;
    world.fates.n1 = 'unverified';
    await tick(settings);
    world.down = new NodejoinError('down', { code: 'api-unreachable', remedy: '' });
    await tick(settings);
    const samples = readFileSync(join(world.folder, 'm.prom'), 'utf8').match(/(?<=^nodejoin_expand_).*/gm);
    expect(samples).toEqual(expect.arrayContaining(['last_run_exit_code 1', 'held_nodes 1', 'due_hosts 1', 'nodes 2']));
  });
});

test("one host's bad input blocks that host alone", async () => {
  world.fates = { n2: 'invalid' };
  expect(await tick(due('n[1:3]'))).toMatchObject({ batches: ['n1', 'n2 n3', 'n2', 'n3'], outcome: 'blocked' });
  expect((await tick(due('n[1:3]'))).batches).toEqual([]);
});
