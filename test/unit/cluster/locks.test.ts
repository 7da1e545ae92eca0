import { spawnSync } from 'node:child_process';
import { lutimesSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { lockFile } from '../../../src/cluster/file-lock.js';
import { thisHolder } from '../../../src/cluster/holder.js';
import { takeLease } from '../../../src/cluster/lease.js';
import { fakeApi } from '../../support/fake-api.js';

const leasePath = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/nodejoin';
const deadHere = () => ({ ...thisHolder('dead'), pid: spawnSync('true').pid });
const elsewhere = () => ({ ...deadHere(), name: 'run far on other-bastion', processSpace: 'another boot' });
const onLinux = it.runIf(process.platform === 'linux');

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe('the Lease', () => {
  const take = (api, holder, onLost = () => {}) => takeLease(api, { holder, now: Date.now, onLost });

  it('names its holder to the loser for as long as it is renewed, and is free afterwards', async () => {
    const { api, objects } = fakeApi();
    const { release } = await take(api, thisHolder('first'));
    await vi.advanceTimersByTimeAsync(300_000);
    await expect(take(api, thisHolder('second'))).rejects.toMatchObject({
      outcome: 'busy',
      message: expect.stringContaining('run first'),
    });
    await release();
    expect(objects.size).toBe(0);
  });

  it('is taken when a write that timed out was stored, and then sent again', async () => {
    const { api, objects } = fakeApi();
    const create = (path, lease) => api.create(path, lease).then(() => api.create(path, lease));
    const { release } = await take({ ...api, create }, thisHolder('first'));
    await expect(take(api, thisHolder('second'))).rejects.toMatchObject({ outcome: 'busy' });
    await release();
    expect(objects.size).toBe(0);
  });

  onLinux('is taken at once from a process that died on this machine', async () => {
    const { api, objects } = fakeApi();
    await take(api, deadHere());
    await take(api, thisHolder('second'));
    expect(objects.get(leasePath).spec.holderIdentity).toContain('run second');
  });

  it("waits for another machine's to lapse", async () => {
    const { api, objects } = fakeApi();
    await take(api, elsewhere());
    vi.clearAllTimers();
    await expect(take(api, thisHolder('second'))).rejects.toMatchObject({ outcome: 'busy' });
    vi.setSystemTime(Date.now() + 61_000);
    await take(api, thisHolder('second'));
    expect(objects.get(leasePath).spec.holderIdentity).toContain('run second');
  });

  it('outlasts a blip of the API, and stops the run before it lapses', async () => {
    const { api, control } = fakeApi();
    const onLost = vi.fn();
    await take(api, thisHolder('first'), onLost);
    control.isDown = true;
    await vi.advanceTimersByTimeAsync(30_000);
    control.isDown = false;
    await vi.advanceTimersByTimeAsync(66_000);
    expect(onLost).not.toHaveBeenCalled();
    control.isDown = true;
    await vi.advanceTimersByTimeAsync(55_000);
    expect(onLost).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ code: 'lock-lost' }));
  });

  it('outlasts an outage that the run causes, and keeps others out afterwards', async () => {
    const { api, control, objects } = fakeApi();
    const onLost = vi.fn();
    const { throughOutage } = await take(api, elsewhere(), onLost);
    await throughOutage(async () => {
      control.isDown = true;
      await vi.advanceTimersByTimeAsync(200_000);
      control.isDown = false;
    });
    await expect(take(api, thisHolder('second'))).rejects.toMatchObject({ outcome: 'busy' });
    await vi.advanceTimersByTimeAsync(8_000);
    expect(objects.get(leasePath).spec.leaseDurationSeconds).toBe(60);
    expect(onLost).not.toHaveBeenCalled();
  });

  it('stops the run when another has taken it, and leaves it to that one', async () => {
    const { api, objects } = fakeApi();
    const onLost = vi.fn();
    const { release } = await take(api, thisHolder('first'), onLost);
    objects.get(leasePath).spec.holderIdentity = 'somebody';
    await vi.advanceTimersByTimeAsync(10_000);
    await release();
    expect(onLost).toHaveBeenCalledOnce();
    expect(objects.has(leasePath)).toBe(true);
  });
});

describe("the config's lock", () => {
  let folder, file;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'nodejoin-lock-'));
    file = join(folder, 'config.yaml');
    writeFileSync(file, '');
    return () => rmSync(folder, { recursive: true });
  });

  it('holds under any name of the file, and leaves nothing', () => {
    symlinkSync(file, join(folder, 'link.yaml'));
    const unlock = lockFile(file, thisHolder('first'));
    expect(() => lockFile(join(folder, 'link.yaml'), thisHolder('second'))).toThrow(/run first/);
    unlock();
    expect(readdirSync(folder).sort()).toEqual(['config.yaml', 'link.yaml']);
  });

  onLinux('is taken at once from a process that died on this machine', () => {
    lockFile(file, deadHere());
    lockFile(file, thisHolder('second'));
    expect(() => lockFile(file, thisHolder('third'))).toThrow(/run second/);
  });

  it('is taken from another machine only once it has lapsed', () => {
    lockFile(file, elsewhere());
    expect(() => lockFile(file, thisHolder('second'))).toThrow(/other-bastion/);
    lutimesSync(join(folder, '.config.yaml.nodejoin-lock'), 0, 0);
    expect(() => lockFile(file, thisHolder('second'))).not.toThrow();
  });
});
