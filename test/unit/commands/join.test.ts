// The phases around an engine, with a stand-in engine, API and host.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { toClusterNode } from '../../../src/cluster/nodes.js';
import { failure, hostOf, nodejoin, nodeOf, register, startWorld, world } from '../../support/stand-in-world.js';
import { joined } from '../leftovers/hosts.js';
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

it('replaces its own placeholder once a kubelet that could not be placed is cleaned', async () => {
  world.after = (change) => change.includes('create node') && world.interrupt();
  await nodejoin('add host-d', { yes: true });
  world.after = () => {};
  hostOf('host-d').facts = { membership: { kubeletRunning: true } };
  world.effects = { clean: (host) => void (host.facts = {}) };
  expect((await nodejoin('add host-d', { yes: true, fix: ['stale-kubelet-state'] })).outcome).toBe('ok');
});

it('lets a kubelet that has only just started register, and does not clean under it', async () => {
  world.after = (change) => change.includes('create node') && world.interrupt();
  await nodejoin('add host-d', { yes: true });
  world.after = () => {};
  // For its first seconds a kubelet does not count as running.
  hostOf('host-d').facts = { membership: { ...joined(200), kubeletRunning: false } };
  world.whileWatching = () => ((hostOf('host-d').facts = {}), adopt());
  const { outcome, changes } = await nodejoin('add host-d', { yes: true });
  expect([outcome, changes.includes('host-d: clean')]).toEqual(['ok', false]);
});

describe('after-release hooks', () => {
  function hooked(vars = '') {
    writeFileSync(join(world.folder, 'own.yaml'), `version: 1\nvars: {${vars}}\nhooks: {after-release: [{run: tell}]}`);
    return { yes: true, playbook: join(world.folder, 'own.yaml') };
  }

  it('run for a node that was released just before a Ctrl-C', async () => {
    world.after = (change) => change.includes('host-d (hooks due)') && world.interrupt();
    expect((await nodejoin('add host-d host-e', hooked())).changes).toContain('host-d: hook tell');
  });

  it('that lack a secret stop `add` before any change, and do not keep `verify` from probing', async () => {
    const flags = hooked('TOKEN: {env: HOOK_TOKEN}');
    expect(await nodejoin('add host-d', flags)).toMatchObject({
      error: { code: 'secret-missing' },
      hosts: [{ state: 'fresh' }],
    });
    vi.stubEnv('HOOK_TOKEN', 'for-the-hook');
    hostOf('host-d').fault = 'overlay-blocked';
    await nodejoin('add host-d', flags);
    vi.stubEnv('HOOK_TOKEN', '');
    expect((await nodejoin('verify host-d')).outcome).toBe('unverified');
  });

  it('are struck off only under the lock', async () => {
    nodeOf('host-b').metadata.annotations = { 'nodejoin/after-release': 'default' };
    const { changes } = await nodejoin('add host-b');
    expect(changes.slice(1, 3)).toEqual(['api: create lease nodejoin', 'api: update node host-b ()']);
  });
});
