// The worst of kk's traps in two runs. test/full/kk-versions.test.ts has them one by one, for every release.
import { afterAll, describe, expect, it } from 'vitest';
import { fault, heal, kkCalls, lab, profile, readConfig, reset } from '../lab/harness.js';
import { etcOf } from '../support/direct-lab.js';
import { expectExit, expectReleased } from '../support/lab-cluster.js';
import {
  NODES,
  configFlags,
  endpointLines,
  expectNoTraces,
  findingIds,
  hostsEntry,
  listOnly,
  nodeNames,
} from '../support/lab-kk.js';

describe.runIf(profile === 'current')('driving kk', () => {
  afterAll(async () => {
    await Promise.all([heal('host-c'), reset('host-d', 'host-e')]);
    await lab('kk', '3.1');
  });

  it('names the cause of a failed kk 4 run, and leaves the nodes and the config as they were', async () => {
    await Promise.all([lab('kk', '4'), fault('join-fails', 'host-d')]);
    const before = await Promise.all([endpointLines(), readConfig()]);
    const { hosts } = await expectExit(1, 'add', 'host-d', '--yes', ...configFlags('4'));
    expect(hosts[0].findings.find(({ id }) => id === 'kk-failed').summary).toMatch(/on host-d: .*planted-fault/);
    expect(await Promise.all([endpointLines(), readConfig()])).toEqual(before);
    expect(await nodeNames()).toEqual(NODES);
  });

  it('joins past a dead worker, changes nothing under /etc on the others, and leaves out a worker that is only listed', async () => {
    await Promise.all([lab('kk', '3.1'), heal('host-d'), fault('existing-node-unreachable', 'host-c')]);
    await listOnly('host-e', '3.1');
    const before = await Promise.all(['host-b', 'host-c'].map(etcOf));
    const report = await expectExit(0, 'add', 'host-d', '--yes');
    expect(await Promise.all(['host-b', 'host-c'].map(etcOf))).toEqual(before);
    expect(findingIds(report)).toContain('listed-not-joined');
    await expectReleased('host-d');
    expect((await kkCalls()).map(({ config }) => /host-[bce]/.test(config))).toEqual([false]);
    for (const host of ['host-a', 'host-d']) expect(await hostsEntry(host, 'host-c')).toBe('192.0.2.13');
    await expectNoTraces();
  });
});
