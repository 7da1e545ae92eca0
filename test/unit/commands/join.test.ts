// The phases around an engine, with a stand-in engine, API and host.
import { beforeEach, describe, expect, it } from 'vitest';
import { toClusterNode } from '../../../src/cluster/nodes.js';
import { failure, hostOf, nodejoin, nodeOf, register, startWorld, world } from '../../support/stand-in-world.js';
import { pod } from '../removal/objects.js';

beforeEach(() => startWorld());

/** The probes fail, so that the Node is left as the join made it. */
async function joinWith(join) {
  Object.assign(hostOf('host-d'), { join, fault: 'overlay-blocked' });
  const [host] = (await nodejoin('add host-d', { yes: true })).hosts;
  const ids = host.findings.map(({ id }) => id);
  return { host, ids, node: nodeOf('host-d') && toClusterNode(nodeOf('host-d')) };
}

const adopt = () => register('host-d');
const fail = ({ failures }) => failures.set('host-d', failure('kk-failed'));
function registerAnew() {
  world.objects.delete('/api/v1/nodes/host-d');
  adopt();
}

describe('a join', () => {
  it('is believed only when the kubelet has registered', async () => {
    expect(await joinWith(() => {})).toMatchObject({
      ids: ['join-failed'],
      node: undefined,
      host: { outcome: 'failed' },
    });
    expect(await joinWith(adopt)).toMatchObject({ ids: ['overlay-blocked'], host: { state: 'held' } });
  });

  it('holds a Node again that the kubelet made anew, and names the workloads that landed', async () => {
    world.pods = [pod('web-1', 'host-d'), pod('agent', 'host-d', {}, { kind: 'DaemonSet' })];
    const { node, host } = await joinWith(registerAnew);
    expect(node.unschedulable).toBe(true);
    expect(host.findings.find(({ id }) => id === 'hold-lost').summary).toMatch(/held again. shop\/web-1 landed on it/);
  });

  it.each([adopt, registerAnew])('that fails after registration is taken back', async (registers) => {
    expect(await joinWith((result) => registers() ?? fail(result))).toMatchObject({ node: undefined });
    expect(world.changes).not.toContain('config: edit');
  });

  it('keeps the Node held when the kubelet cannot be stopped', async () => {
    world.effects = { retire: () => ({ code: 1 }) };
    expect(await joinWith(fail)).toMatchObject({ node: { unschedulable: true }, host: { state: 'half-joined' } });
  });

  it('fails, and stays held, when the engine breaks off after registration', async () => {
    const breakOff = () => {
      adopt();
      throw failure('kk-failed', 'invalid');
    };
    expect(await joinWith(breakOff)).toMatchObject({ node: { unschedulable: true }, host: { outcome: 'failed' } });
  });

  it.each([
    [adopt, true],
    ['unfinished', undefined],
  ])('is marked done on the hold only when the engine got to its end', async (join, engineDone) => {
    expect((await joinWith(join)).node.hold.engineDone).toBe(engineDone);
  });

  it('leaves out the taint that a system DaemonSet would not tolerate', async () => {
    world.cluster = { daemonSets: [{ name: 'cni', role: 'cni', images: [], nodeSelector: {}, tolerations: [] }] };
    expect((await joinWith(adopt)).node).toMatchObject({ unschedulable: true, taints: [] });
  });

  it('touches nothing more once the run has been ended', async () => {
    const { node } = await joinWith(() => world.signals.abort(failure('lock-lost')));
    expect([world.changes.at(-2), node.unschedulable]).toEqual(['engine: join host-d', true]);
  });
});

it('a host whose network cannot be read is blocked for that reason', async () => {
  hostOf('host-d').facts = { network: { unknown: 'reading network on host-d took more than 10 s' } };
  expect((await nodejoin('check host-d')).hosts).toMatchObject([
    { outcome: 'blocked', findings: [{ id: 'fact-unknown', summary: expect.stringContaining('took more than 10 s') }] },
  ]);
});

it.each([{ command: 'check' }, { command: 'add', check: true }])(
  '%j cannot write to the API',
  async ({ command, check }) => {
    world.onEngine = (session) => session.api.delete('/api/v1/nodes/host-b');
    expect(await nodejoin(`${command} host-d`, { check })).toMatchObject({ outcome: 'failed', changes: [] });
  },
);
