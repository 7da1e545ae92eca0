// All secrets here are made up.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { nodejoinIn } from '../../support/built-program.js';
import { cluster, inventory, kubeSphere } from '../kubekey-config/fixtures.js';
import { folderWith } from '../settings/folder.js';

// What is secret is remembered for the life of a process.
beforeEach(() => void vi.resetModules());

/** What kk.log gets of a line, once these files have been read. */
async function kkLogAfterReading(config: string, kkConfig?: string) {
  const folder = folderWith({ 'hosts.yaml': config, 'config.yaml': kkConfig ?? '' });
  const { readKubeKeyConfig } = await import('../../../src/kubekey-config/file.js');
  await readKubeKeyConfig(join(folder, 'hosts.yaml'), kkConfig && join(folder, 'config.yaml'));
  return (await import('../../../src/engines/kubekey/log.js')).createLineCleaner();
}

const registry = (fields: string) => `  registry:\n    auths:\n      "harbor.example.com": {${fields}}\n`;

describe("kk's log", () => {
  test.each([
    ["a registry's password", registry('username: ci, password: Tr0ub4dor')],
    ["a registry's auth", registry(`auth: ${btoa('ci:Tr0ub4dor')}`)],
    ["an add-on's value", '  addons:\n  - sources: {chart: {values: ["size=5,db.password=Tr0ub4dor,ha=true"]}}\n'],
    ["a script's variable", '  system:\n    preInstall:\n    - {name: a, bash: "API_TOKEN=Tr0ub4dor ./enrol"}\n'],
    ["a proxy's login", '  env: {proxy: "http://ci:Tr0ub4dor@proxy.example.com"}\n'],
    ["KubeSphere's settings", `---\n${kubeSphere}  authentication: {jwtSecret: Tr0ub4dor}\n`],
    ['a Secret', '---\nkind: Secret\nstringData: {anything: Tr0ub4dor}\n'],
  ])('loses %s', async (_, rest) => {
    const logged = await kkLogAfterReading(cluster({ rest }));
    expect(logged('Failed to exec command: enter Tr0ub4dor now')).toBe('Failed to exec command: enter [redacted] now');
  });

  test("loses the secrets of kk 4's second file", async () => {
    const kkConfig = 'kind: Config\nspec:\n  image_registry: {auth: {username: ci, password: Tr0ub4dor}}\n';
    expect((await kkLogAfterReading(inventory(), kkConfig))('ci Tr0ub4dor')).toBe('ci [redacted]');
  });

  const password = `Zq"x'7 $w\\&ü`;
  test.each([
    ['for a shell', password.replaceAll("'", "'\\''")],
    ['for a shell, in double quotes', password.replace(/["$\\]/g, '\\$&')],
    ['as JSON, twice', JSON.stringify(JSON.stringify(password)).slice(3, -3)],
    ['for a URL', encodeURIComponent(password)],
    ...['', 'a', 'ab'].map((lead) => [`in base64 after "${lead}"`, Buffer.from(lead + password).toString('base64')]),
  ])('loses a password that is escaped %s', async (_, spelled) => {
    const logged = await kkLogAfterReading(cluster({ rest: registry(`password: ${JSON.stringify(password)}`) }));
    expect(logged(`echo ${spelled} | login`)).toBe('echo [redacted] | login');
  });

  test('keeps settings that are only about secrets', async () => {
    const rest = `    apiserverArgs: ["authorization-mode=Node,RBAC", "anonymous-auth=false"]
  addons:
  - {secretName: tls-front, tokenTTL: 24h0m, passwordFile: /etc/pw.txt}\n`;
    const line = 'with Node,RBAC false tls-front 24h0m /etc/pw.txt';
    expect((await kkLogAfterReading(cluster({ rest })))(line)).toBe(line);
  });
});

describe('a password that is also a name', () => {
  const vagrant = cluster().replaceAll('ops', 'vagrant').replaceAll('"first-secret"', 'vagrant');

  test('leaves the user and the paths of a report whole', () => {
    const folder = join(folderWith({ 'vagrant/config-sample.yaml': vagrant }), 'vagrant');
    const { stdout } = nodejoinIn(folder, ['config', 'add', 'extra', '--address', '192.0.2.90', '--json']);
    const { hosts, notes, configDiff } = JSON.parse(stdout);
    expect(hosts[0].user).toBe('vagrant');
    expect(readFileSync(/is in (.*)\.$/.exec(notes[0])![1], 'utf8')).toBe(vagrant);
    expect(configDiff).toContain('user: vagrant, password: [redacted]}');
    expect(configDiff).not.toContain('password: vagrant');
  });

  test.each([
    ['vagrant@w1 has no /home/vagrant/.ssh', 'vagrant@w1 has no /home/vagrant/.ssh'],
    ['[sudo] password for vagrant: vagrant', '[sudo] password for vagrant: [redacted]'],
    ['docker login -u vagrant -p vagrant', 'docker login -u vagrant -p [redacted]'],
    ['--username \\"vagrant\\" --password \\"vagrant\\"', '--username \\"vagrant\\" --password \\"[redacted]\\"'],
    ['http://vagrant:vagrant@proxy', 'http://vagrant:[redacted]@proxy'],
  ])('is masked in %j only where it is the password', async (line, expected) => {
    expect((await kkLogAfterReading(vagrant))(line)).toBe(expected);
  });
});

describe('a password that is a common word', () => {
  test("is masked in other programs' output, and not in nodejoin's own words", async () => {
    await kkLogAfterReading(cluster().replaceAll('first-secret', 'firewall'));
    const { scrubbed } = await import('../../../src/report/scrub.js');
    const finding = { summary: 'The firewall of w1 is on.', evidence: 'firewalld read firewall' };
    expect(scrubbed(finding)).toEqual({ ...finding, evidence: 'firewalld read [redacted]' });
  });

  test('is no name just because a name holds its letters', async () => {
    const logged = await kkLogAfterReading(cluster().replaceAll('first-secret', 'arbour'));
    expect(logged('harbour read arbour')).toBe('harbour read [redacted]');
  });
});

test('an unknown option is named without the password in it', () => {
  const { status, stderr } = nodejoinIn(folderWith({}), ['add', 'host-d', '--password=Tr0ub4dor']);
  expect([status, stderr]).toEqual([2, expect.stringContaining("'--password=[redacted]'")]);
});
