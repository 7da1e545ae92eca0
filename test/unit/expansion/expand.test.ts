import { describe, expect, test } from 'vitest';
import { NodejoinError } from '../../../src/model/errors.js';
import { clusterNode } from '../../support/facts.js';
import { joined, otherCa } from '../leftovers/hosts.js';
import { due, error, statePath, tick, wait, world } from './expand-world.js';
import { hold } from './support.js';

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
