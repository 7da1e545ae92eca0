import { beforeEach, describe, expect, it } from 'vitest';
import { newConnections, newHome, startSshd } from '../ssh/stand-in-sshd.js';
import { configText, inventoryText, joiner, world } from './world.js';

beforeEach(() => void newHome());

/** The engine's problems on logins, where `name` is an sshd with these settings. */
async function problemsWith(name, settings, place = world()) {
  const sshd = await startSshd(settings);
  const connections = newConnections();
  const checkLogin = async (asked, _login, sudoId) =>
    asked === name ? connections.plainLoginFault(name, { ...sshd.login, user: 'deploy' }, sudoId) : undefined;
  const { cluster, hosts } = await (await place.engine({ checkLogin })).check([joiner('host-d')]);
  return [...cluster.problems, ...hosts.get('host-d').problems].filter(({ id }) => id.startsWith('kk-login'));
}

const greets = { profile: 'echo hi; ' };
const sudoWarns = { env: { SUDO_WARNS: 'sudo: unable to resolve host host-a' } };
const release = (version) => world({ version, ...(version.startsWith('4') && { config: inventoryText }) });

describe('a login that prints', () => {
  it.each(['1.1.1', '2.3.0', '3.1.12', '4.0.0', '4.0.6'])('stops kk %s on the control plane', async (version) => {
    expect(await problemsWith('host-a', greets, release(version))).toMatchObject([
      { id: 'kk-login-noisy', severity: 'error', unwaivable: true, evidence: expect.stringContaining('"hi"') },
    ]);
  });

  it('stops kk on a host that has only etcd', async () => {
    const place = world({ config: configText({ etcd: ['host-f'] }) });
    expect(await problemsWith('host-f', greets, place)).toMatchObject([{ severity: 'error' }]);
  });

  it.each(['host-b', 'host-d'])('is a warning on the worker %s', async (name) => {
    expect(await problemsWith(name, greets)).toMatchObject([{ id: 'kk-login-noisy', severity: 'warning' }]);
  });

  it('is no matter where sudo only misses the name of a new host, which the join supplies', async () => {
    expect(await problemsWith('host-d', sudoWarns)).toEqual([]);
    expect(await problemsWith('host-d', { ...sudoWarns, ...greets })).toMatchObject([{ id: 'kk-login-noisy' }]);
  });

  it.each([
    ["sudo's warning", sudoWarns],
    ['a window title with no line end', { profile: "printf '\\033]0;title\\007'; " }],
    ['a farewell', { profile: "trap 'echo bye' EXIT; " }],
  ])('includes %s', async (_what, settings) => {
    expect(await problemsWith('host-a', settings)).toMatchObject([{ id: 'kk-login-noisy', severity: 'error' }]);
  });

  it.each([
    ['an empty line', '3.1.12', { profile: 'echo; ' }],
    ["sudo's usual prompt", '3.1.12', { env: { SUDO_PASSWORD: 'open sesame' } }],
    ['a quiet host', '4.0.6', {}],
    ["sudo's warning, which comes apart from the reply", '4.0.0', sudoWarns],
  ])('is not %s, under kk %s', async (_what, version, settings) => {
    expect(await problemsWith('host-a', settings, release(version))).toEqual([]);
  });
});

it.each([
  ['3.1.7', ['kk-login-unusable']],
  ['3.1.8', []],
])('a sudo that asks in Chinese, unless told otherwise, gives kk %s %j', async (version, ids) => {
  const settings = { env: { LANG: 'zh_CN.UTF-8', SUDO_PASSWORD: 'open sesame' } };
  expect((await problemsWith('host-a', settings, release(version))).map(({ id }) => id)).toEqual(ids);
});
