// The secrets that kk is given or makes, with a scripted kk.
import { cpSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { notedTokens, tokenNotesOf } from '../../../src/cluster/join-tokens.js';
import { tidyAfterKilledRuns } from '../../../src/engines/kubekey/private-files.js';
import { configText, inventoryText, joiner, success, world } from './world.js';

const token = 'abcdef.0123456789abcdef';
const deadPid = 2 ** 22 + 1;
const records = 'kubekey/runtime/kubekey.kubesphere.io/v1alpha1/tasks/nodejoin-run';
const leavesTraces = `mkdir -p kubekey/logs ${records}; echo 'join --token ${token}' >kubekey/logs/kubekey.log.1
  echo 'stdout: ${token}' >${records}/task.yaml; echo admin >kubekey/config-unit`;
const ends = `joins host-d; echo '${success}'`;
const modeOf = (path) => statSync(path).mode & 0o777;

const join = async (place) => (await place.engine()).join([joiner()], () => {});

function expectTidy(place) {
  expect(place.read('kubekey/logs/kubekey.log.1')).toBe('join --token [redacted]\n');
  for (const file of ['logs/kubekey.log.1', 'config-unit']) expect(modeOf(place.path('kubekey', file))).toBe(0o600);
  expect([place.has(records), readdirSync(place.path('state/kk-private'))]).toEqual([false, []]);
}

describe("kk's join token", () => {
  it.each([
    ['printed', {}, `echo 'join --token ${token}'; ${ends}`],
    ['printed by a run that fails', {}, `echo 'join --token ${token}'; exit 1`],
    ["only in kk 4's records", { version: '4.0.6', config: inventoryText }, `${leavesTraces}; joins host-d`],
  ])('is revoked: %s', async (_, setting, script) => {
    const place = world({ ...setting, runs: [script] });
    await join(place);
    expect([place.revoked, await notedTokens(tokenNotesOf(place.session))]).toEqual([['abcdef'], []]);
  });

  it("is revoked when only the new host's join settings have it", async () => {
    const place = world({ version: '1.2.1', runs: [ends] });
    place.machine('host-d').joinSettings = `token: "${token}"`;
    await join(place);
    expect(place.revoked).toEqual(['abcdef']);
  });

  it('is left if it was there before kk ran', async () => {
    const place = world({ runs: [`echo 'a script prints ${token}'; ${ends}`] });
    place.tokens.push('abcdef');
    await join(place);
    expect(place.revoked).toEqual([]);
  });

  it('stays noted, with a warning, when the API refuses', async () => {
    const place = world({ runs: [`echo ${token}; ${ends}`] });
    place.session.api.delete = () => Promise.reject(new Error('no answer'));
    expect((await join(place)).problems).toMatchObject([{ id: 'join-token-left' }]);
    expect(await notedTokens(tokenNotesOf(place.session))).toEqual(['abcdef']);
  });
});

describe("kk's work folder", () => {
  it('holds nothing that others can read once kk has ended', async () => {
    const place = world({ runs: [`${leavesTraces}; ${ends}`] });
    await join(place);
    expectTidy(place);
  });

  it('is tidied by the next run if this one is killed', async () => {
    const place = world({ runs: [`${leavesTraces}; mkdir frozen; cp -a kubekey state frozen/; ${ends}`] });
    await join(place);
    cpSync(place.path('frozen'), place.folder, { recursive: true });
    for (const name of readdirSync(place.path('state/kk-private')))
      renameSync(place.path('state/kk-private', name), place.path('state/kk-private', name.replace(/\d+/, deadPid)));
    expect(place.read('kubekey/logs/kubekey.log.1')).toContain(token);

    await tidyAfterKilledRuns(place.session.run);
    expectTidy(place);
    expect(await notedTokens(tokenNotesOf(place.session))).toEqual(['abcdef']);
  });
});

it('the private copy of a killed run is removed, but not that of a live one', async () => {
  const place = world();
  mkdirSync(place.path('state/kk-private'));
  for (const pid of [deadPid, process.pid]) writeFileSync(place.path(`state/kk-private/${pid}-x.yaml`), '');
  await tidyAfterKilledRuns(place.session.run);
  expect(readdirSync(place.path('state/kk-private'))).toEqual([`${process.pid}-x.yaml`]);
});

describe('the admin kubeconfig on a new worker', () => {
  it.each([
    ['1.1.1', true],
    ['3.0.7', true],
    ['3.0.8', false],
  ])('is looked for after kk %s: %s', async (version, isCopied) => {
    for (const afterKk of [(engine) => engine.finish(joiner()), (engine) => engine.join([joiner()], () => {})]) {
      const place = world({ version, runs: ['joins host-d; exit 1'] });
      await afterKk(await place.engine());
      expect(place.machine('host-d').searchedForCredentials).toEqual(isCopied ? ['homes', 'root'] : undefined);
    }
  });

  it.each([
    ['2.3.0', {}],
    ['3.1.12', { pool: 'ci' }],
  ])('is not needed by kk %s for labels', async (version, labels) => {
    const config = configText().replaceAll('keys/id}', 'keys/id, labels: {pool: ci}}');
    const place = world({ version, config, runs: [ends] });
    await join(place);
    expect(
      place
        .call()
        .copy.hosts.slice(0, 2)
        .map((host) => host.labels),
    ).toEqual([{ pool: 'ci' }, labels]);
  });
});
