import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import processes from '../../../src/host/processes.sh';

test.runIf(process.platform === 'linux')('a program that is only asked about itself is no daemon', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-daemon-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // A stand-in daemon: a shell that waits, under a name of its own.
  const name = `daemon${process.pid}`;
  symlinkSync('/bin/sh', join(folder, name));
  const start = async (...args) => {
    const child = spawn(join(folder, name), ['-c', 'echo; read line', ...args]);
    onTestFinished(() => void child.kill());
    await once(child.stdout, 'data');
    return child.pid;
  };
  const [daemon] = await Promise.all([start('-H', 'fd://'), start('--version'), start('config', 'dump')]);

  const found = (finder) => execFileSync('sh', ['-c', `${processes}\n${finder} ${name}`], { encoding: 'utf8' });
  expect(found('host_processes').match(/\d+/g)).toHaveLength(3);
  expect(found('host_daemons')).toBe(`${daemon}\n`);
});
