// The real script and the real socat, against servers on loopback.
import { execSync, spawnSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { describe, expect, it, onTestFinished } from 'vitest';
import { localShell } from '../../../src/ssh/local-shell.js';
import { attach } from '../../../src/verify/pods/scripts.js';
import { connect, httpGet, socketAddress } from '../../../src/verify/wire/sockets.js';
import { vantageOf } from '../../../src/verify/wire/vantage.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const hasSocat = process.platform === 'linux' && !spawnSync('socat', ['-V']).error;
const signal = new AbortController().signal;

async function udpServer(reply) {
  const socket = createSocket('udp4').on('message', (message, { port }) => {
    if (reply) socket.send(reply(message), port, '127.0.0.1');
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  return socketAddress('udp', '127.0.0.1', socket.address().port);
}

describe.runIf(hasSocat)('exchanges', () => {
  const from = vantageOf(localShell(), undefined, { signal, patience: 1 });

  it('carry a jumbo datagram of newlines and NULs in one piece', async () => {
    const address = await udpServer((message) => `${message.length}`);
    const reply = await from({ kind: 'datagram', address, payload: Buffer.alloc(8972, '\n\0'), seconds: 20 });
    expect(reply.bytes.toString()).toBe('8972');
  });

  it('keep many long replies apart from what the tools say meanwhile', async () => {
    const address = await udpServer((message) => message);
    const payloads = Array.from({ length: 96 }, (_, index) => Buffer.alloc(1422, index));
    const replies = await Promise.all(
      payloads.map((payload) => from({ kind: 'datagram', address, payload, seconds: 20 })),
    );
    expect(replies.map(({ bytes }) => bytes.toString('hex'))).toEqual(
      payloads.map((it) => it.toString('hex', 0, 1024)),
    );
  });

  it('wait longer for a slow host', async () => {
    const address = await udpServer((message) => message);
    const sent = [];
    const shell = {
      name: 'x',
      run: (script, options) => (sent.push(options.stdin), localShell().run(script, options)),
    };
    await vantageOf(shell, undefined, { signal, patience: 6 })({
      kind: 'datagram',
      address,
      payload: Buffer.from('x'),
    });
    expect(sent).toEqual([expect.stringMatching(/^0 datagram 12\.0 /)]);
  });

  it('go a few at a time on a slow host', async () => {
    const slow = vantageOf(localShell(), undefined, { signal, patience: 2 });
    const silent = await udpServer(undefined);
    const addresses = [silent, silent, silent, silent, await udpServer((message) => message)];
    const order = [];
    const ask = async (address, index) => {
      await slow({ kind: 'datagram', address, payload: Buffer.from('x'), seconds: 1 });
      order.push(index);
    };
    await Promise.all(addresses.map(ask));
    expect(order.at(-1)).toBe(4);
  });

  it('share one script, and a silent server holds up no other', async () => {
    const shell = localShell();
    let runs = 0;
    const counted = vantageOf({ name: 'x', run: (...args) => (runs++, shell.run(...args)) }, undefined, {
      signal,
      patience: 1,
    });
    const addresses = [await udpServer(undefined), await udpServer((message) => message)];
    const order = [];
    const ask = async (address) =>
      order.push((await counted({ kind: 'datagram', address, payload: Buffer.from('x'), seconds: 4 })).ending);
    await Promise.all(addresses.map(ask));
    expect({ order, runs }).toEqual({ order: ['ok', 'timeout'], runs: 1 });
  });

  it('tell an HTTP answer from a server error and from a closed port', async () => {
    const server = createServer((request, response) =>
      response.writeHead(Number(request.url.slice(1))).end('x'.repeat(1e5)),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address() as any;
    const get = (status) => httpGet(from, new URL(`http://jenkins.ci:${port}/${status}`), '127.0.0.1', undefined);
    expect(await get(403)).toMatchObject({ ending: 'ok', note: 'HTTP 403' });
    expect(await get(503)).toMatchObject({ ending: 'wrong', note: 'HTTP 503' });
    await once(server.close(), 'close');
    expect(await connect(from, '127.0.0.1', port)).toMatchObject({ ending: 'refused' });
  });

  it.runIf(!spawnSync('curl', ['-V']).error)('name the server through curl, where socat cannot', async () => {
    const pem = execSync('openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -keyout /dev/stdout 2>/dev/null | cat');
    const server = createTlsServer({ key: pem, cert: pem }, ({ socket }: any, response) =>
      response.writeHead(socket.servername === 'jenkins.ci' ? 200 : 502).end(),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const url = new URL(`https://jenkins.ci:${(server.address() as any).port}/a[1]`);
    expect(await httpGet(from, url, '127.0.0.1', 'curl')).toMatchObject({ ending: 'ok', note: 'HTTP 200' });
  });

  it("are not sent through a pid that is no longer the pod's", async () => {
    const stale = vantageOf(
      localShell(),
      { pid: String(process.pid), containerId: 'f'.repeat(64) },
      { signal, patience: 1 },
    );
    const address = await udpServer((message) => message);
    await expect(stale({ kind: 'datagram', address, payload: Buffer.from('x') })).rejects.toMatchObject({
      code: 'sandbox-gone',
    });
  });
});

const sealed = ['-Urnpf', '--mount-proc', '--kill-child'];

it.runIf(hasSocat && spawnSync('unshare', [...sealed, 'true']).status === 0)(
  "no echo server starts in the host's own network, whatever process carries the container's id",
  () => {
    // Every process has "/" in its cgroup file, and here all of them share one network.
    const { status, stderr } = spawnSync('unshare', [...sealed, 'sh', '-c', attach, 'sh', '/', '7007', '127.0.0.1']);
    expect({ status, stderr: stderr.toString() }).toEqual({ status: 9, stderr: expect.stringContaining('no process') });
  },
);

describe.runIf(canSandbox('ip', 'socat'))('in a pod', () => {
  async function attached() {
    const box = await sandbox();
    await box.sh(`ip netns add pod; ip link add host up type veth peer name eth0 netns pod; ip -n pod link set eth0 up
      ip -n pod link set lo up; ip -n pod route add default dev eth0 mtu 1450; : >/etc/resolv.conf
      ip netns exec pod sh -c ': >/run/started; exec sleep 60' >/dev/null 2>&1 &
      until [ -e /run/started ]; do sleep 0.02; done`);
    const { stdout } = await box.run(attach, { args: ['/', '7007', '127.0.0.1'] });
    return { pod: box.machine('pod'), stdout };
  }

  it("the MTU is the route's, where that is below the link's", async () => {
    expect((await attached()).stdout.match(/^mtu .*/gm)).toEqual(['mtu 1500', 'mtu 1450']);
  });

  it('the echo server goes on answering when the datagrams of several peers arrive together', async () => {
    const { pod } = await attached();
    const stdin = readFileSync(new URL('../../support/udp-crowd.js', import.meta.url), 'utf8');
    const { stdout, stderr } = await pod.run('exec "$1" --input-type=module - 7007 1000', {
      args: [process.execPath],
      stdin,
    });
    expect(stdout, stderr).toBe('3000\n');
  });
});
