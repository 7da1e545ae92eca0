import { connect, createServer } from 'node:net';
import { PassThrough, Readable } from 'node:stream';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { newConnections, newHome, startSshd } from './stand-in-sshd.js';

beforeEach(() => void newHome());

/** A relay that cuts its connection, once, in place of passing on packet number `cutAt`. */
async function faultyLink(port: number, cutAt: number, how: 'resetAndDestroy' | 'destroy') {
  let packets = 0;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('error', () => {}).on('close', () => to.destroy());
      from.on('data', (chunk) => (packets++ === cutAt ? near[how]() : to.write(chunk)));
    }
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return { port: (server.address() as any).port, wasCut: () => packets > cutAt };
}

test.each(['resetAndDestroy', 'destroy'] as const)(
  'a connection that is cut (%s) at any packet fails at once, as what it is',
  { timeout: 120_000 },
  async (how) => {
    const sshd = await startSshd({ env: { SUDO_PASSWORD: 'open sesame' } });
    const failures = new Set();
    for (let cutAt = 0; ; cutAt++) {
      const link = await faultyLink(sshd.port, cutAt, how);
      const login = { ...sshd.login, user: 'deploy', port: link.port };
      const connections = newConnections();
      const began = Date.now();
      try {
        const shell = await connections.open('node', login);
        const streams = { stdin: Readable.from(['a', 'b']), stdout: new PassThrough().resume() };
        expect((await shell.run('cat', streams)).code).toBe(0);
        expect(await connections.plainLoginFault('node', login, { line: 'sudo -E /bin/sh -c "id"' })).toBeUndefined();
      } catch (error) {
        failures.add(error.code ?? `${error.message} at packet ${cutAt}`);
      }
      await connections.close();
      expect(Date.now() - began, `packet ${cutAt}`).toBeLessThan(10_000);
      if (!link.wasCut()) break;
    }
    expect([...failures].sort()).toEqual(['connection-lost', 'ssh-unreachable']);
  },
);
