import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { expect, it } from 'vitest';
import { runLocal } from '../../../src/util/local-process.js';

const timeoutMs = 20_000;

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

it('passes arguments as text, and gives the lines, streams and exit code', async () => {
  const lines: string[] = [];
  const script = 'printf "%s\\n" "$@" "$WORD"; cat; printf last >&2; exit 3';
  const options = { timeoutMs, env: { WORD: 'é' }, onLine: (line) => lines.push(line) };
  const result = await runLocal('sh', ['-c', script, 'sh', "it's $(id)", '', '*'], options);
  expect(result).toEqual({ code: 3, stdout: "it's $(id)\n\n*\né\n", stderr: 'last' });
  expect(lines.sort()).toEqual(['', '*', "it's $(id)", 'last', 'é']);
});

it('reports a program or a folder that is not there', async () => {
  expect((await runLocal('/nonexistent/program', [], { timeoutMs })).code).toBe(127);
  expect(await runLocal('true', [], { timeoutMs, cwd: '/nonexistent' })).toMatchObject({
    code: 127,
    stderr: expect.stringContaining('nonexistent'),
  });
});

it('ends a group that ignores SIGTERM at the time limit', async () => {
  const { stopped, stdout } = await runLocal('sh', ['-c', 'trap "" TERM; sleep 60 & echo $!; wait'], {
    timeoutMs: 1000,
  });
  expect(stopped).toBe('timeout');
  await expect.poll(() => isRunning(Number(stdout))).toBe(false);
});

it('asks first when it is aborted, and needs no program on the PATH for that', async () => {
  const stop = new AbortController();
  const script = 'trap "exit 7" TERM; echo ready; /bin/sleep 60 & wait';
  const options = { timeoutMs, env: { PATH: '/nonexistent' }, signal: stop.signal, onLine: () => stop.abort() };
  const began = Date.now();
  expect(await runLocal('/bin/sh', ['-c', script], options)).toMatchObject({ stopped: 'aborted', code: 7 });
  expect(Date.now() - began).toBeLessThan(timeoutMs);
});

it('asks only once', async () => {
  const script = 'trap "echo asked; n=1" TERM; echo ready; until [ "$n" ]; do :; done; /bin/sleep 0.2';
  for (let trial = 0; trial < 12; trial++) {
    const stop = new AbortController();
    const { stdout } = await runLocal('sh', ['-c', script], {
      timeoutMs,
      signal: stop.signal,
      onLine: () => stop.abort(),
    });
    expect(stdout).toBe('ready\nasked\n');
  }
});

it('takes the whole group along when its caller gets SIGKILL, and keeps Ctrl-C from it', async () => {
  const contents = `import { runLocal } from './src/util/local-process.ts';
    process.on('SIGINT', () => console.log('interrupted'));
    await runLocal('sh', ['-c', 'sleep 60 & echo $$ $!; wait'], { timeoutMs: 60000, onLine: console.log });`;
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: '.' },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const caller = spawn(process.execPath, ['--input-type=module', '-e', outputFiles[0].text], { detached: true });
  const pids = String(await once(caller.stdout, 'data'))
    .trim()
    .split(' ')
    .map(Number);

  process.kill(-caller.pid, 'SIGINT');
  await once(caller.stdout, 'data');
  expect(pids.map(isRunning)).toEqual([true, true]);

  caller.kill('SIGKILL');
  await expect.poll(() => pids.map(isRunning), { timeout: 5000 }).toEqual([false, false]);
});
