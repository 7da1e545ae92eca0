import { existsSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import hookScript from '../../../src/workflow/hook.sh';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { newConnections, newHome, newKey, startSshd } from './stand-in-sshd.js';

let home;
beforeEach(() => void (home = newHome()));

const sudoId = { line: 'sudo -E /bin/sh -c "id"' };

/** A relay on loopback. `pass` gets each packet and the client's socket, and says whether the packet goes on. */
async function relay(port: number, pass) {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('error', () => {}).on('close', () => to.destroy());
      from.on('data', (chunk) => pass(near, from === near) && to.write(chunk));
    }
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return (server.address() as any).port;
}

const linesIn = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').length - 1 : 0);

test.each([
  ['reset', 'resetAndDestroy', false],
  ['closed', 'destroy', false],
  ['reset on the way to a jump host', 'resetAndDestroy', true],
])(
  'a connection that is %s at any packet fails at once, writes nothing twice, and is made again',
  { timeout: 180_000 },
  async (_what, how, jumps) => {
    const key = newKey();
    home.write('.ssh/id_ecdsa', key.private);
    const sshd = await startSshd({ env: { SUDO_PASSWORD: 'open sesame' } });
    const first = jumps ? await startSshd({ authorized: key.public }) : sshd;
    const failures = new Set();
    for (let cutAt = 0, wasCut = true; wasCut; cutAt++) {
      let packets = 0;
      const port = await relay(first.port, (near) => packets++ !== cutAt || void near[how]());
      home.write('.ssh/config', jumps ? `Host localhost\n HostName 127.0.0.1\n ProxyJump root@127.0.0.1:${port}` : '');
      const login = { ...sshd.login, user: 'deploy', ...(jumps ? { address: 'localhost' } : { port }) };
      const connections = newConnections();
      const writes = join(home.path, `writes-${cutAt}`);
      const began = Date.now();
      try {
        const shell = await connections.open('node', login);
        const streams = { stdin: Readable.from(['a', 'b']), stdout: new PassThrough().resume() };
        expect((await shell.run('echo >>"$1"; cat', { args: [writes], ...streams })).code).toBe(0);
        expect(linesIn(writes)).toBe(1);
        if (!jumps) expect(await connections.plainLoginFault('node', login, sudoId)).toBeUndefined();
      } catch (error) {
        failures.add(error.code ?? `${error.message} at packet ${cutAt}`);
      }
      expect(Date.now() - began, `packet ${cutAt}`).toBeLessThan(10_000);
      wasCut = packets > cutAt;
      packets = Infinity;
      const later = await (await connections.open('node', login)).run('echo back');
      expect([later.stdout, linesIn(writes) < 2], `packet ${cutAt}`).toEqual(['back\n', true]);
      await connections.close();
    }
    expect([...failures].sort()).toEqual(['connection-lost', 'ssh-unreachable']);
  },
);

test('a command goes over a new connection when the old one turns out to have died while idle', async () => {
  const sshd = await startSshd();
  const shell = await newConnections().open('node', sshd.login);
  sshd.dropAll();
  expect((await shell.run('cat', { stdin: Readable.from(['whole']) })).stdout).toBe('whole');
  expect(sshd.seen.logins).toBe(2);
});

test('a host that drops every command is tried twice', async () => {
  const sshd = await startSshd({ profile: 'sleep 1; ' });
  const opening = newConnections().open('node', sshd.login);
  const failure = opening.catch((error) => error);
  for (const commands of [1, 2]) {
    await vi.waitFor(() => expect(sshd.seen.commands).toHaveLength(commands), { timeout: 10_000, interval: 5 });
    sshd.dropAll();
  }
  expect(await failure).toMatchObject({ code: 'connection-lost', message: expect.stringContaining('could start') });
});

test("a drop in the trial of kk's login is not blamed on that login", async () => {
  const sshd = await startSshd();
  let isDown = false;
  const login = { ...sshd.login, port: await relay(sshd.port, (near) => !isDown || void near.destroy()) };
  const connections = newConnections();
  await connections.open('node', login);
  isDown = true;
  const trial = connections.plainLoginFault('node', { ...login, user: 'deploy' }, sudoId);
  await expect(trial).rejects.toMatchObject({ code: 'ssh-unreachable' });
});

describe('with the clock sped up', () => {
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    return () => vi.useRealTimers();
  });
  async function letPass(seconds) {
    for (let second = 0; second < seconds; second++) {
      vi.advanceTimersByTime(1000);
      await sleep(20);
    }
  }
  /** Starts a script, and once it runs lets only those packets through that `pass` allows. */
  async function underWay(script, pass) {
    const sshd = await startSshd();
    const broken = new Set();
    let latest;
    const port = await relay(sshd.port, (near, outward) => !broken.has((latest = near)) || pass(outward));
    const shell = await newConnections().open('node', { ...sshd.login, port });
    const [stdout, stop] = [new PassThrough(), new AbortController()];
    onTestFinished(() => stop.abort());
    const command = { shell, ending: undefined };
    shell.run(script, { stdout, stdin: new PassThrough(), signal: stop.signal }).catch((error) => {
      command.ending = error;
    });
    await new Promise((resolve) => stdout.once('data', resolve));
    broken.add(latest);
    return command;
  }

  test('a link that goes silent is given up before the lock lapses, and the next command gets a new one', async () => {
    const command = await underWay('echo; cat', () => false);
    await letPass(36);
    expect(command.ending).toMatchObject({ code: 'connection-lost', evidence: 'No answer for 30 s' });
    expect((await command.shell.run('echo back')).stdout).toBe('back\n');
  });

  test.each([
    ['a quiet command', 'echo; cat', () => true],
    ['a link that is too full for keepalives', 'while echo; do sleep 0.01; done', (outward) => !outward],
  ])('%s is not given up', async (_what, script, pass) => {
    const command = await underWay(script, pass);
    await letPass(70);
    expect(command.ending).toBeUndefined();
  });
});

test.runIf(canSandbox())("a hook's script that was cut off on its way is not run", async () => {
  const host = await sandbox();
  const script = '#!/bin/sh\necho removing /data/scratch\n';
  const run = (stdin) => host.run(hookScript, { args: ['', 'tidy.sh', String(script.length)], stdin });
  expect(await run(script)).toMatchObject({ code: 0, stdout: 'removing /data/scratch\n' });
  expect(await run(script.slice(0, -9))).toMatchObject({ code: 1, stdout: '' });
});
