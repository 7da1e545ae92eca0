// The real script and the real curl, against a stand-in registry on loopback.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { checkPulls } from '../../../src/engines/kubekey/pulls.js';
import { parseVersion } from '../../../src/engines/kubekey/version.js';
import { localShell } from '../../../src/ssh/local-shell.js';
import { clusterSnapshot, containerd, hostFacts } from '../../support/facts.js';

async function registry(statusOf, headers = { 'Docker-Distribution-Api-Version': 'registry/2.0' }) {
  const server = createServer(({ url }, response) => response.writeHead(statusOf(url), headers).end());
  server.on('clientError', (_, socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, address: `127.0.0.1:${(server.address() as any).port}` };
}

function check(
  privateRegistry,
  { version = '1.1.1', args = [], roles = ['worker'], facts = {}, joiner = undefined, runs = 'own.test/other' } = {},
) {
  const kk = {
    version: parseVersion(`version.BuildInfo{Version:"${version}"}`, 'v1alpha1'),
    config: { settings: { privateRegistry, kubernetesVersion: 'v1.20.4' } },
    options: { args },
    launch: { env: { KKZONE: '' } },
    session: {
      cluster: clusterSnapshot({ daemonSets: [{ ...clusterSnapshot().daemonSets[0], images: [runs] }] }),
      shell: async () => localShell(),
      facts: async () => hostFacts(facts),
    },
  };
  return checkPulls(kk as any, { name: 'host-b', roles } as any, joiner);
}

const lacking = (part) => (url) => (url.includes(part) ? 404 : 200);

describe.runIf(!spawnSync('curl', ['-V']).error)('an image that kk will pull', () => {
  it('is named with the host when the registry lacks it', async () => {
    const { address } = await registry(lacking('/v2/calico/pod2daemon-flexvol/manifests/v3.16.3'));
    expect(await check(address)).toMatchObject([
      {
        id: 'image-pull',
        summary: `kk 1.1.1 would stop on host-b, which cannot pull ${address}/calico/pod2daemon-flexvol:v3.16.3.`,
      },
    ]);
    expect(await check(address, { version: '3.1.12' })).toEqual([]);
    expect(await check(address, { args: ['--skip-pull-images'] })).toEqual([]);
  });

  it('is judged under a later kk only where the cluster runs it by that name', async () => {
    const { address } = await registry(() => 404);
    const running = (namespace) =>
      check(address, { version: '3.1.12', runs: `${address}/${namespace}/kube-proxy:v1.20.4` });
    expect(await running('kubesphere')).toMatchObject([{ id: 'image-pull' }]);
    expect(await running('renamed')).toEqual([]);
  });

  it('blocks a new host only if neither a fix nor a mirror of the peers could help', async () => {
    const { server, address } = await registry(() => 404);
    const beside = (facts) =>
      check(address, { joiner: { facts: hostFacts(), reference: { facts: hostFacts(facts) } } });
    expect(await beside({})).toMatchObject([{ id: 'image-pull' }]);
    expect(await beside({ runtime: { containerd: containerd({ mirrors: ['https://mirror.test'] }) } })).toEqual([]);
    await once(server.close(), 'close');
    expect(await beside({})).toEqual([]);
  });

  it("includes etcd's, which kk 1.1 runs even when told to pull nothing", async () => {
    const { address } = await registry(lacking('/etcd/'));
    expect(await check(address)).toEqual([]);
    expect(await check(address, { roles: ['etcd'], args: ['--skip-pull-images'] })).toMatchObject([
      { id: 'image-pull' },
    ]);
  });

  it('is named when the registry is down, unless the host has a mirror', async () => {
    const { server, address } = await registry(() => 200);
    await once(server.close(), 'close');
    expect(await check(address)).toMatchObject([{ id: 'image-pull' }]);
    const facts = { runtime: { containerd: containerd({ mirrors: ['https://mirror.test'] }) } };
    expect(await check(address, { facts })).toEqual([]);
  });

  it.each([
    ['wants a login', 401, undefined],
    ['is some other web server', 404, {}],
  ])('is not judged by a registry that %s', async (_, status, headers) => {
    expect(await check((await registry(() => status, headers)).address)).toEqual([]);
  });
});
