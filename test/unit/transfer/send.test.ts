import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { localShell } from '../../../src/ssh/local-shell.js';
import { nodeFiles, textFile } from '../../../src/transfer/files.js';
import { isIdentity } from '../../../src/transfer/identity.js';
import { runFed } from '../../../src/transfer/relay.js';
import { revertChanges, sendFiles } from '../../../src/transfer/send.js';
import { uploadFiles } from '../../../src/transfer/upload.js';
import { newConnections, newHome, startSshd } from '../ssh/stand-in-sshd.js';

let home;
beforeEach(() => void (home = newHome()));
const at = (name) => join(home.path, name);
const shell = localShell();
const boundFor = (files, folder) => files.map((file) => ({ ...file, path: join(folder, file.path.split('/').at(-1)) }));

describe.runIf(process.platform === 'linux')('sending files', () => {
  test('uploads in two round trips, and then only what differs', async () => {
    const contents = { "a 'b' $(c).deb": randomBytes(3_000_001), empty: Buffer.alloc(0), '-节点': randomBytes(10) };
    const paths = Object.entries(contents).map(([name, bytes]) => home.write(`from/${name}`, bytes));
    const run = vi.fn(shell.run);
    const arrived = await uploadFiles({ name: 'host', run }, paths, at('to'));
    expect(arrived.map((path) => readFileSync(path).toString('hex'))).toEqual(
      Object.values(contents).map((bytes) => bytes.toString('hex')),
    );
    expect(run).toHaveBeenCalledTimes(2);
    const { ino } = statSync(arrived[0]);
    home.write('to/-节点', randomBytes(10));
    await uploadFiles(shell, paths, at('to'));
    expect([statSync(arrived[0]).ino, readFileSync(arrived[2])]).toEqual([ino, contents['-节点']]);
  });

  test('a file that comes in small pieces arrives whole', async () => {
    const bytes = randomBytes(300_000);
    const run = (script, options) =>
      shell.run('dd bs=1000 status=none | sh -c "$FED" sh "$@"', { ...options, env: { ...options?.env, FED: script } });
    const [arrived] = await uploadFiles({ name: 'host', run }, [home.write('from/file', bytes)], at('to'));
    expect(readFileSync(arrived).equals(bytes)).toBe(true);
  });

  test.each(['source', 'host'])(
    'losing the %s leaves no half-written file, and the next run finishes',
    async (side) => {
      const [source, host] = await Promise.all([startSshd(), startSshd()]);
      const connections = newConnections();
      const [from, to] = await Promise.all([
        connections.open('from', source.login),
        connections.open('to', host.login),
      ]);
      const paths = [home.write('from/small', 'small', 0o755), home.write('from/big', '')];
      truncateSync(paths[1], 100_000_000);
      home.write('to/big', 'old');
      const files = boundFor(await nodeFiles(from, paths), at('to'));
      const failure = sendFiles(to, files).catch((error) => error);
      await vi.waitFor(() => expect(readdirSync(at('to')).join()).toContain('.big.nodejoin'), {
        timeout: 20_000,
        interval: 2,
      });
      ({ source, host })[side]?.dropAll();
      expect(await failure).toMatchObject({ code: 'connection-lost' });
      await vi.waitFor(() => expect(readdirSync(at('to'))).toEqual(['big', 'small']), 10_000);
      expect(readFileSync(at('to/big'), 'utf8')).toBe('old');
      expect(await sendFiles(to, files)).toHaveLength(1);
      expect([statSync(at('to/big')).size, statSync(at('to/small')).mode & 0o777]).toEqual([100_000_000, 0o755]);
    },
  );

  test('a file that changes on the way is refused', async () => {
    const files = boundFor(await nodeFiles(shell, [home.write('from/a', 'one')]), at('to'));
    home.write('from/a', 'two');
    await expect(sendFiles(shell, files)).rejects.toThrow(/cut off or changed/);
    expect(readdirSync(at('to'))).toEqual([]);
  });

  test('a slow receiver holds the source back', async () => {
    const [source, host] = await Promise.all([startSshd(), startSshd()]);
    const connections = newConnections();
    const [from, to] = await Promise.all([connections.open('from', source.login), connections.open('to', host.login)]);
    const flood = 'head -c 40000000 /dev/zero; touch "$1"';
    await runFed(to, 'wait', 'sleep 3', {}, (stdout, signal) =>
      from.run(flood, { args: [at('all-sent')], stdout, signal }),
    );
    expect(existsSync(at('all-sent'))).toBe(false);
  });

  test('what was replaced can be put back', async () => {
    const backup = { runId: 'run1', folder: at('state/backup') };
    home.write('to/old', 'before', 0o640);
    const changes = await sendFiles(shell, [textFile(at('to/old'), 'after'), textFile(at('to/new'), 'new')], {
      backup,
    });
    await sendFiles(shell, [textFile(at('to/old'), 'later still')], { backup });
    await revertChanges(shell, changes, backup);
    expect([readdirSync(at('to')), readFileSync(at('to/old'), 'utf8')]).toEqual([['old'], 'before']);
    expect(statSync(at('to/old')).mode & 0o777).toBe(0o640);
  });

  test("a package's file is overwritten only if it is a setting", async () => {
    home.write('bin/dpkg-query', '#!/bin/sh\necho "stand-in:amd64: $2"', 0o755);
    vi.stubEnv('PATH', `${at('bin')}:${process.env.PATH}`);
    const file = textFile(home.write('to/owned', 'packaged'), 'mine');
    await expect(sendFiles(shell, [file])).rejects.toThrow(/belongs to the package stand-in\./);
    await sendFiles(shell, [{ ...file, ifPresent: 'keep' }]);
    expect(readFileSync(file.path, 'utf8')).toBe('packaged');
    await sendFiles(shell, [{ ...file, ifPresent: 'edit' }]);
    expect(readFileSync(file.path, 'utf8')).toBe('mine');
  });

  test("a node's identity is not copied, even through a link", async () => {
    symlinkSync(home.write('from/node.key', 'secret'), at('from/plugin'));
    for (const path of ['/etc/kubernetes/kubelet.conf', at('from/plugin')]) {
      await expect(nodeFiles(shell, [path])).rejects.toMatchObject({ code: 'peer-identity' });
    }
  });
});

test.each([
  ['/var/lib/kubelet/pki/kubelet-client-current.pem', true],
  ['/opt/cni/bin/../../../etc/cni/net.d/10-calico.conflist', true],
  ['/etc/kubernetes/manifests/kube-apiserver.yaml', true],
  ['/etc/docker/certs.d/registry.test/client.cert', true],
  ['/root/.kube/config', true],
  ['/etc/kubernetes/manifests/haproxy.yaml', false],
  ['/etc/docker/certs.d/registry.test/ca.crt', false],
])('%s is identity: %s', (path, expected) => expect(isIdentity(path)).toBe(expected));
