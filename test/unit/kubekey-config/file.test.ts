import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { assertEditable } from '../../../src/workflow/phases/consent.js';
import { openConfig } from '../../../src/workflow/workspace.js';
import { readKubeKeyConfig, writeKubeKeyConfig } from '../../../src/kubekey-config/file.js';
import { addWorkers, removeHosts } from '../../../src/kubekey-config/index.js';
import { redact } from '../../../src/util/secrets.js';
import { cluster, parse, savedAs, worker } from './fixtures.js';

// A stand-in for a disk that fails, and for a kill: each call on an open file first goes to `disk.before`.
const disk = vi.hoisted(() => ({ before: undefined as any }));
vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof import('node:fs/promises')>();
  const open = async (path: string, flags: string, mode: number) => {
    await disk.before?.({ path, call: 'open' });
    const file = await real.open(path, flags, mode);
    const close = file.close.bind(file);
    for (const call of ['write', 'writeFile', 'truncate', 'sync', 'close']) {
      const act = file[call].bind(file);
      file[call] = async (...args) => {
        const half = () => act(args[0], args[1], args[2] >> 1, args[3]);
        await disk.before?.({ path, call, half, close });
        return act(...args);
      };
    }
    return file;
  };
  return { ...real, open };
});
const failure = (code: string) => Object.assign(new Error(code), { code });
const isConfig = (path: string) => /(real|link)\.yaml/.test(path);

let folder: string;
const at = (name: string) => join(folder, name);

beforeEach(() => {
  disk.before = undefined;
  folder = fs.mkdtempSync(join(tmpdir(), 'nodejoin-config-'));
  fs.writeFileSync(at('real.yaml'), cluster(), { mode: 0o640 });
  fs.symlinkSync('real.yaml', at('link.yaml'));
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

const changes = { adds: (config) => addWorkers(config, [worker()]), removes: (config) => removeHosts(config, ['w1']) };

async function edit(meanwhile = () => {}, change = changes.adds) {
  const before = await readKubeKeyConfig(at('link.yaml'));
  meanwhile();
  await writeKubeKeyConfig(before, change(before), at('backup.yaml'));
}

test('keeps the symlink and the mode, and leaves a private backup', async () => {
  await edit();
  expect(fs.readlinkSync(at('link.yaml'))).toBe('real.yaml');
  expect(fs.readFileSync(at('real.yaml'), 'utf8')).toContain('- extra');
  expect(fs.readFileSync(at('backup.yaml'), 'utf8')).toBe(cluster());
  expect(['real.yaml', 'backup.yaml'].map((name) => fs.statSync(at(name)).mode & 0o777)).toEqual([0o640, 0o600]);
});

test.runIf(process.getuid?.() === 0)('keeps the owner', async () => {
  fs.chownSync(at('real.yaml'), 1234, 5678);
  await edit();
  expect(fs.statSync(at('real.yaml'))).toMatchObject({ uid: 1234, gid: 5678 });
});

test('refuses a file that changed since it was read', async () => {
  await expect(edit(() => fs.appendFileSync(at('real.yaml'), '# mine\n'))).rejects.toMatchObject({
    code: 'config-changed',
  });
  expect(fs.readFileSync(at('real.yaml'), 'utf8')).toBe(`${cluster()}# mine\n`);
});

test('keeps a hard link', async () => {
  fs.linkSync(at('real.yaml'), at('hard.yaml'));
  await edit();
  expect(fs.readFileSync(at('hard.yaml'), 'utf8')).toContain('- extra');
});

test('keeps an ACL, whose mask the group does not gain', async ({ skip }) => {
  fs.chmodSync(at('real.yaml'), 0o600);
  if (spawnSync('setfacl', ['-m', 'u:1234:rw', at('real.yaml')]).status !== 0) skip();
  await edit();
  expect(execFileSync('getfacl', ['-cnp', at('real.yaml')]).toString()).toContain('user:1234:rw-\ngroup::---');
});

test.runIf(process.getuid?.() === 0)("edits a colleague's config that the group may write", () => {
  for (const part of ['dist', 'package.json']) fs.cpSync(part, at(part), { recursive: true });
  for (const [path, mode] of [
    [folder, 0o775],
    [at('real.yaml'), 0o660],
  ] as const) {
    fs.chownSync(path, 1234, 5678);
    fs.chmodSync(path, mode);
  }
  fs.copyFileSync(process.execPath, at('node'));
  const args = [at('dist/main.js'), 'config', 'add', 'extra', '--address', '192.0.2.90', '-f', 'real.yaml'];
  execFileSync(at('node'), args, { cwd: folder, uid: 4321, gid: 5678, env: { HOME: folder } });
  expect(fs.readFileSync(at('real.yaml'), 'utf8')).toContain('- extra');
  expect(fs.statSync(at('real.yaml'))).toMatchObject({ uid: 1234, gid: 5678, mode: 0o100660 });
});

test.each([
  ['the config', isConfig, 'open', 'EPERM'],
  ['its backup', (path) => !isConfig(path), 'write', 'ENOSPC'],
])('an edit is refused beforehand, if %s cannot be written', async (_, matches, when, code) => {
  const config = await readKubeKeyConfig(at('real.yaml'));
  disk.before = ({ path, call }) => call === when && matches(path) && Promise.reject(failure(code));
  await expect(assertEditable({ file: at } as any, config)).rejects.toMatchObject({
    outcome: 'invalid',
    code: 'config-unwritable',
  });
});

test.each([1, 2])('a disk that fills in write %i leaves the config whole, and nothing beside it', async (failing) => {
  let writes = 0;
  disk.before = async ({ path, call, half }) => {
    if (!isConfig(path) || call !== 'write' || ++writes !== failing) return;
    await half();
    throw failure('ENOSPC');
  };
  await expect(edit()).rejects.toMatchObject({ code: 'disk-full' });
  expect(fs.readFileSync(at('real.yaml'), 'utf8')).toBe(cluster());
  expect(fs.readdirSync(folder).sort()).toEqual(['backup.yaml', 'link.yaml', 'real.yaml']);
});

describe('a run that is killed', () => {
  /** Stops an edit for good at the first call that `isFatal` picks. False if there is none. */
  function editUntil(isFatal, change) {
    return new Promise((resolve, reject) => {
      disk.before = async (call) => {
        if (!(await isFatal(call))) return;
        disk.before = undefined;
        await call.close?.();
        await new Promise(() => resolve(true));
      };
      edit(undefined, change).then(() => resolve(false), reject);
    });
  }
  const nextRun = () => openConfig({ config: at('link.yaml'), kkArgs: [] }, undefined);
  const inTheText = async ({ path, call, half }) => isConfig(path) && call === 'write' && Boolean(await half());

  test.each([
    ['adds', 'UTF-8'],
    ['adds', 'UTF-16LE'],
    ['removes', 'UTF-16BE'],
  ])('at any step while it %s a host in %s leaves the old hosts or the new', async (change, encoding) => {
    const before = parse(savedAs[encoding](cluster()));
    const whole = [before.hosts, changes[change](before).hosts];
    let step = 0;
    for (let killed = true; killed; step++) {
      fs.writeFileSync(at('real.yaml'), before.bytes);
      let calls = 0;
      killed = (await editUntil(() => calls++ === step, changes[change])) as boolean;
      disk.before = undefined;
      expect(whole).toContainEqual(parse(fs.readFileSync(at('real.yaml'))).hosts);
      expect([before.bytes, changes[change](before).bytes]).toContainEqual((await nextRun())!.bytes);
      expect(fs.readdirSync(folder).filter((name) => name !== 'backup.yaml')).toEqual(['link.yaml', 'real.yaml']);
    }
    expect(step).toBeGreaterThan(10);
  });

  test('inside a write has its edit finished by the next run', async () => {
    await editUntil(inTheText, changes.removes);
    const expected = changes.removes(parse(cluster())).bytes;
    expect(fs.readFileSync(at('real.yaml'))).not.toEqual(expected);
    expect((await nextRun())!.bytes).toEqual(expected);
  });

  test('does not cost a person the changes that they have made since', async () => {
    await editUntil(inTheText, changes.removes);
    const mine = cluster().replace('harbour', 'my-port');
    fs.writeFileSync(at('real.yaml'), mine);
    expect((await nextRun())!.bytes.toString()).toBe(mine);
  });
});

test('its passwords are secrets from then on', async () => {
  await readKubeKeyConfig(at('real.yaml'));
  expect(redact('sudo: first-secret')).toBe('sudo: [redacted]');
});

test.each([
  ['missing.yaml', 'no such file'],
  ['.', 'it is a folder'],
])('%s is bad input', async (name, cause) => {
  await expect(readKubeKeyConfig(at(name))).rejects.toMatchObject({
    outcome: 'invalid',
    message: expect.stringContaining(cause),
  });
});
