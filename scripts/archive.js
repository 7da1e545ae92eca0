// Builds nodejoin-VERSION-offline.tar.gz, in the folder given or here: the package, which runs where it is unpacked.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const root = resolve(import.meta.dirname, '..');
const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const archive = resolve(process.argv[2] ?? '.', `${name}-${version}-offline.tar.gz`);
const staging = mkdtempSync(join(tmpdir(), 'nodejoin-archive-'));
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, stdio: ['ignore', 2, 2] });

try {
  run(root, 'npm', 'pack', '--loglevel=warn', '--pack-destination', staging);
  run(staging, 'tar', '-xzf', `${name}-${version}.tgz`);
  const folder = join(staging, name);
  renameSync(join(staging, 'package'), folder);
  mkdirSync(join(folder, 'bin'));
  symlinkSync('../dist/main.js', join(folder, 'bin', name));
  run(staging, 'tar', '-czf', archive, name);
  console.log(archive);
} finally {
  rmSync(staging, { recursive: true, force: true });
}
