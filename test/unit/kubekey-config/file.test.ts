import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readKubeKeyConfig, writeKubeKeyConfig } from '../../../src/kubekey-config/file.js';
import { addWorkers } from '../../../src/kubekey-config/index.js';
import { redact } from '../../../src/util/secrets.js';
import { cluster, worker } from './fixtures.js';

// A stand-in for a disk that fills up halfway through the new config.
const disk = vi.hoisted(() => ({ full: false }));
vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof import('node:fs/promises')>();
  const open = async (path: string, flags: string, mode: number) => {
    const file = await real.open(path, flags, mode);
    if (!disk.full || path.includes('backup')) return file;
    const write = file.write.bind(file);
    file.write = async (bytes, offset, _length, position) => {
      await write(bytes, offset, 10, position);
      throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
    };
    return file;
  };
  return { ...real, open };
});

let folder: string;
const at = (name: string) => join(folder, name);

beforeEach(() => {
  disk.full = false;
  folder = fs.mkdtempSync(join(tmpdir(), 'nodejoin-config-'));
  fs.writeFileSync(at('real.yaml'), cluster(), { mode: 0o640 });
  fs.symlinkSync('real.yaml', at('link.yaml'));
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

async function edit(meanwhile = () => {}) {
  const before = await readKubeKeyConfig(at('link.yaml'));
  meanwhile();
  await writeKubeKeyConfig(before, addWorkers(before, [worker()]), at('backup.yaml'));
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

test('a full disk leaves the config whole, and nothing beside it', async () => {
  disk.full = true;
  await expect(edit()).rejects.toMatchObject({ code: 'disk-full' });
  expect(fs.readFileSync(at('real.yaml'), 'utf8')).toBe(cluster());
  expect(fs.readdirSync(folder).sort()).toEqual(['backup.yaml', 'link.yaml', 'real.yaml']);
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
