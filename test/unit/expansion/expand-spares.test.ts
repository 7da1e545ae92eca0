import { beforeEach, describe, expect, test } from 'vitest';
import { NodejoinError } from '../../../src/model/errors.js';
import { clusterNode } from '../../support/facts.js';
import { statePath, tick, wait, world } from './expand-world.js';
import { hold } from './support.js';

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
