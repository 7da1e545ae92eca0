// What kk does, skips or stops at, as its config and its release decide.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import inspectScript from '../../../src/engines/kubekey/inspect.sh';
import { peer } from '../../support/facts.js';
import { put, standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { configText, endpoint, inventoryText, joiner, success, world } from './world.js';

async function check(place) {
  const engine = await place.engine();
  const { cluster, effects } = await engine.check([joiner()]);
  const errors = cluster.problems.filter(({ severity }) => severity === 'error');
  return { traits: engine.traits, errors, ids: errors.map(({ id }) => id), effects: effects.join('\n') };
}

describe('skipConfigureOS', () => {
  const config = configText({ more: '  system: {skipConfigureOS: true}\n' });

  it.each([
    ['3.1.12', false],
    ['2.3.0', true],
  ])('lets the plan count on the set-up of kk %s: %s', async (version, setsUp) => {
    const { traits, effects } = await check(world({ version, config }));
    expect(traits).toMatchObject({ preparesOs: setsUp, stopsFirewall: setsUp, disablesSelinux: setsUp });
    expect(effects.includes('repeats its OS set-up')).toBe(setsUp);
  });

  it('blocks a host with another name, which kk would not change', async () => {
    const host = joiner('host-d', {}, { system: { hostname: 'vm-7' } });
    const { hosts } = await (await world({ config }).engine()).check([host]);
    expect(hosts.get('host-d').problems).toMatchObject([{ id: 'kk-keeps-hostname', severity: 'error' }]);
  });

  it("has nodejoin make kk's folders and write the API's name", async () => {
    const place = world({ config, runs: [`joins host-d; echo '${success}'`] });
    const host = {
      ...joiner(),
      reference: peer('host-b', { hostsFile: [{ address: '192.0.2.11', names: [endpoint] }] }),
    };
    Object.assign(place.session, { controlPlane: { name: 'host-a' } });
    place.machine('host-d').hosts = '127.0.0.1 localhost\n';
    await (await place.engine()).join([host], () => {});
    expect(place.machine('host-d')).toMatchObject({
      madeFolders: expect.stringContaining('/opt/cni/bin'),
      hostsBeforeKk: expect.stringMatching(/192.0.2.11 +lb.kubesphere.local/),
    });
  });
});

it.each([
  ['kubekey', ['etcd-quorum-lost']],
  ['kubeadm', []],
  ['external', []],
])('with etcd.type %s, an etcd host with no etcd service gives %j', async (type, expected) => {
  const place = world({ version: '3.0.13', config: configText({ more: `  etcd: {type: ${type}}\n` }) });
  place.machine('host-a').inspection = 'hostname=host-a\nkubeadmKind=ClusterConfiguration';
  const { ids, effects } = await check(place);
  expect([ids, effects.includes("etcd's unit")]).toEqual([expected, type === 'kubekey']);
});

it.each([
  ['1.2.1', ['kk-precheck']],
  ['3.1.12', []],
])('two etcd hosts under kk %s give %j', async (version, expected) => {
  expect((await check(world({ version, config: configText({ etcd: ['host-a', 'host-b'] }) }))).ids).toEqual(expected);
});

it.each([
  ['1.2.1', '', /out of fstab[^]*root's crontab[^]*~\/\.kube\/config/],
  [
    '3.1.12',
    '  controlPlaneEndpoint: {internalLoadbalancer: kube-vip, address: 192.0.2.9}\n',
    /kube-vip's manifest on host-a/,
  ],
])('the plan lists what kk %s edits', async (version, more, words) => {
  expect((await check(world({ version, config: configText({ more }) }))).effects).toMatch(words);
});

it.runIf(canSandbox())('a mount and a cron job that kk 1 would drop from an existing node stop the join', async () => {
  const host = await sandbox();
  await put(host, { '/etc/fstab': '/dev/sdb /srv/swagger xfs defaults 0 0\n/s none swap sw 0 0\n# /old /swa xfs\n' });
  await standIn(host, 'crontab', "echo '# nightly'; echo '0 1 * * * backup # keep'; echo '0 2 * * * other'");
  const { stdout } = await host.run(inspectScript, { args: ['other', '', ''] });
  const place = world({ version: '1.2.1' });
  place.machine('host-b').inspection += stdout.match(/^(fstabMount|cronJob)=.*\n/gm).join('');
  expect((await check(place)).errors).toMatchObject([
    {
      id: 'kk-rewrites-existing',
      evidence: "host-b loses /srv/swagger from its fstab and loses 1 job from root's crontab.",
    },
  ]);
});

it('an image that Docker cannot find is named with its host, in place of the pointer to --help', async () => {
  const log = String.raw`time="10:00:00 UTC" level=info msg="Generating etcd service"
time="10:00:09 UTC" level=error msg="Failed to exec command: sudo -E /bin/sh -c \"docker run --rm own.test/kubesphere/etcd:v3.4.13\" \r\nUnable to find image 'own.test/kubesphere/etcd:v3.4.13' locally\r\ndocker: Error response from daemon: manifest unknown.\r\nSee 'docker run --help'.: Process exited with status 125" node=192.0.2.11
Error: Failed to start etcd cluster: interrupted by error`;
  const place = world({ version: '1.1.1', runs: [`cat >&2 <<'END'\n${log}\nEND\nexit 1`] });
  const { failures } = await (await place.engine()).join([joiner()], () => {});
  expect(failures.get('host-d')).toMatchObject({
    code: 'image-pull',
    message: expect.stringMatching(
      /on host-a, which cannot pull own.test\/kubesphere\/etcd:v3.4.13: .*manifest unknown/,
    ),
  });
});

it.each([
  ['4.0.3', undefined],
  ['4.0.4', expect.stringContaining('absent')],
])('kk %s, given a key that is not there, is tried with the key %s', async (version, identityFile) => {
  const config = inventoryText.replace('{host: 192.0.2.11}', '{host: 192.0.2.11, password: p, private_key: absent}');
  const tried = {};
  const checkLogin = async (name, login) => void (tried[name] = login.identityFile);
  vi.stubEnv('HOME', '/nonexistent');
  onTestFinished(() => void vi.unstubAllEnvs());
  await (await world({ version, config }).engine({ checkLogin })).check([joiner()]);
  expect(tried['host-a']).toEqual(identityFile);
});

it('a new host that loses power just before kk fails alone', async () => {
  const failsOnE =
    "echo 'error: Pipeline[AddNodesPipeline] execute failed: Module[GreetingsModule] exec failed: '; echo 'failed: [host-e] failed to connect'; exit 1";
  const place = world({ runs: [failsOnE, `joins host-d; echo '${success}'`] });
  Object.defineProperty(place.machine('host-e'), 'down', { get: () => Boolean(place.machine('host-a').note) });
  const { failures } = await (await place.engine()).join([joiner(), joiner('host-e')], () => {});
  expect([...failures.keys()]).toEqual(['host-e']);
});
