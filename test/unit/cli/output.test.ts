import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { builtProgram, nodejoinIn } from '../../support/built-program.js';
import { cluster } from '../kubekey-config/fixtures.js';
import { folderWith } from '../settings/folder.js';

const printConfig = ['config', 'add', 'extra', '--address', '192.0.2.90', '--stdout'];
const place = () => folderWith({ 'config-sample.yaml': cluster({ rest: '# a comment\n'.repeat(500) }) });
const complaint = /^error: Could not write the result: .*\n {2}next: .*\n$/;

test.runIf(existsSync('/dev/full')).each([[printConfig], [['config', 'hosts', '--json']], [['completion', 'bash']]])(
  '%j exits with 1 when the disk is full',
  (args) => {
    const full = openSync('/dev/full', 'w');
    onTestFinished(() => closeSync(full));
    const { status, stderr } = nodejoinIn(place(), args, { stdio: ['ignore', full, 'pipe'] });
    expect([status, stderr]).toEqual([1, expect.stringMatching(complaint)]);
  },
);

test('a result of which only the start fits is a failure', () => {
  const folder = place();
  const { status, stderr } = spawnSync(
    'sh',
    ['-c', 'ulimit -f 2; exec "$@" >new.yaml', 'sh', process.execPath, builtProgram, ...printConfig],
    { cwd: folder, env: { XDG_STATE_HOME: folder }, encoding: 'utf8' },
  );
  expect([status, stderr]).toEqual([1, expect.stringMatching(complaint)]);
});

test('so is one whose reader has gone', async () => {
  const cwd = place();
  const child = spawn(process.execPath, [builtProgram, ...printConfig], { cwd, env: { XDG_STATE_HOME: cwd } });
  child.stdout.destroy();
  expect(await once(child, 'exit')).toEqual([1, null]);
});
