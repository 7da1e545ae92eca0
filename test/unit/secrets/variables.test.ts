// Real hooks on this machine, and a stand-in for the session and the API.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { nodejoinIn } from '../../support/built-program.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { cluster } from '../kubekey-config/fixtures.js';
import { folderWith } from '../settings/folder.js';

beforeEach(() => void vi.resetModules());
afterEach(() => vi.unstubAllEnvs());

const job = 'kind: Job\nspec: {template: {spec: {containers: [{name: a, args: [$PASS_IT]}]}}}\n';

async function opened(playbook: string, options = {}, inventory = '') {
  const folder = folderWith({
    'config-sample.yaml': cluster(),
    'nodejoin.yaml': `version: 1\ncluster: {playbook: own/playbook.yaml}\n${inventory}\n`,
    'own/playbook.yaml': `version: 1\n${playbook}\n`,
    'own/kept': 'Tr0ub4dor\n',
    'own/smoke.yaml': job,
  });
  const { openWorkspace } = await import('../../../src/workflow/workspace.js');
  return { folder, ...(await openWorkspace({ inventory: join(folder, 'nodejoin.yaml'), kkArgs: [], ...options })) };
}

describe('a hook that prints a variable and fails', () => {
  async function traces(vars: string, options = {}, inventory = '') {
    const hook = `hooks: {before-join: [{on: bastion, run: 'echo got $PASS_IT$API_TOKEN | tee got; exit 1'}]}`;
    const { folder, playbook } = await opened(`vars: {${vars}}\n${hook}`, options, inventory);
    const { createRun } = await import('../../../src/report/run-store.js');
    const { scrubbed } = await import('../../../src/report/scrub.js');
    const { HostRun } = await import('../../../src/workflow/host-run.js');
    const { hookActions, runHooks } = await import('../../../src/workflow/hooks.js');
    const { signal } = new AbortController();
    const run = createRun(folder, 'run', { stop: signal, kill: signal });
    const session: any = { playbook, run, loginOf: async () => ({ login: { address: 'a', port: 22, user: 'ops' } }) };
    const host = new HostRun('host-d');
    host.will(...hookActions(playbook, 'before-join', '192.0.2.14'));
    const { evidence } = await runHooks(session, host, 'before-join').catch((error) => error);
    return {
      hook: readFileSync(join(folder, 'own/got'), 'utf8').trim(),
      journal: /got .*/.exec(readFileSync(run.file('journal.log'), 'utf8'))![0],
      report: scrubbed({ evidence }).evidence.split('\n').at(-1),
    };
  }
  const masked = { hook: 'got Tr0ub4dor', journal: 'got [redacted]', report: 'got [redacted]' };

  test.each(['PASS_IT: {file: kept}', 'PASS_IT: {env: KEPT}', 'API_TOKEN: Tr0ub4dor'])(
    'gets {%s}, which reaches no journal or report',
    async (vars) => {
      vi.stubEnv('KEPT', 'Tr0ub4dor\n');
      expect(await traces(vars)).toEqual(masked);
    },
  );

  test('nor does a token from --var', async () =>
    expect(await traces('', { var: ['API_TOKEN=Tr0ub4dor'] })).toEqual(masked));

  test("nor an inventory's password that the hook only inherits", async () => {
    vi.stubEnv('PASS_IT', 'Tr0ub4dor');
    expect(await traces('', {}, 'defaults: {password: {env: PASS_IT}}')).toEqual(masked);
  });

  test.each(['1.20', '9fceb02d0ae598e95dc970b74767f19372d61af8'])('shows the ordinary value %s', async (value) =>
    expect(await traces(`PASS_IT: ${value}`)).toMatchObject({ journal: `got ${value}`, report: `got ${value}` }),
  );
});

test('a smoke Job gets the secret that it uses, needs no other, and its log loses it', async () => {
  const { playbook } = await opened(
    'vars: {PASS_IT: {file: kept}, B: {env: NOT_SET_HERE}}\nverify: {jobs: [smoke.yaml]}',
  );
  const { readSmokeJobs, runSmokeJob } = await import('../../../src/verify/jobs/run.js');
  let given;
  const api = {
    create: async (_path, created) => ((given = created.spec.template.spec.containers[0].args[0]), created),
    watch: async () => ({ items: [{ status: { conditions: [{ type: 'Failed', status: 'True' }] } }] }),
    list: async () => [{ metadata: { name: 'p' }, spec: { containers: [{ name: 'a' }] }, status: { phase: 'Failed' } }],
    kubectl: async () => ({ code: 0, stdout: `got ${given}\n` }),
    delete: async () => undefined,
  };
  const verification: any = {
    session: { api, playbook, run: { stop: new AbortController().signal } },
    owner: { runId: 'run', token: 'token' },
    reader: { watchSlot: (watch) => watch() },
  };
  const { log } = await runSmokeJob(verification, 'host-d', readSmokeJobs(playbook)[0]);
  expect([given, log]).toEqual(['Tr0ub4dor', expect.stringContaining('got [redacted]')]);
});

describe('schedule', () => {
  const place = () =>
    folderWith({
      'config-sample.yaml': cluster(),
      'nodejoin.yaml': 'version: 1\n',
    });
  const schedule = (...args: string[]) => nodejoinIn(place(), ['schedule', '--every', '15m', ...args]);

  test.each([
    [['--var', 'API_TOKEN=Tr0ub4dor']],
    [['--cron', '--var', 'REPO=https://ci:Tr0ub4dor@example.com/a.git']],
    [['--', '--set', 'image_registry.auth.password=Tr0ub4dor']],
  ])('prints no unit with the secret of %j', (args) => {
    const { status, stdout, stderr } = schedule(...args);
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining('seems to hold a secret')]);
    expect(stderr).not.toContain('Tr0ub4dor');
  });

  test('prints ordinary variables', () =>
    expect(schedule('--var', 'TAG=1.20', '--var', 'TOKEN_FILE=/etc/t').stdout).toContain(
      '--var TAG=1.20 --var TOKEN_FILE=/etc/t',
    ));

  test.runIf(canSandbox())('keeps the variables of an installed timer in a private file, until it goes', async () => {
    const [{ sh }, folder] = [await sandbox(), place()];
    // The sandbox would hide a checkout that is below /var.
    for (const part of ['dist', 'playbooks', 'package.json'])
      cpSync(part, join(folder, 'copied', part), { recursive: true });
    const nodejoin = `cd '${folder}' && HOME=/run XDG_STATE_HOME=/run '${process.execPath}' copied/dist/main.js schedule`;
    await sh(`mkdir -p /run/systemd/system /etc/systemd/system
      ${nodejoin} --every 15m --install --var 'PIN=Tr0ub4dor "x" ' --var TAG=1.20`);
    const holders = await sh('grep -rl Tr0ub4dor /etc /run/systemctl.log | xargs stat -c "%a %n"');
    expect(holders.trim()).toBe('600 /etc/systemd/system/nodejoin-expand.vars');

    const [, named] = /--var-file (\S+)/.exec(await sh('cat /etc/systemd/system/nodejoin-expand.service'))!;
    await sh(`cp ${named} '${folder}/copy'`);
    const { playbook } = await opened('', { varFile: join(folder, 'copy') });
    expect(playbook.vars).toEqual({ PIN: 'Tr0ub4dor "x" ', TAG: '1.20' });
    expect(await sh(`${nodejoin} --uninstall >/dev/null; ls -A /etc/systemd/system`)).toBe('');
  });
});
