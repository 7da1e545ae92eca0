import { describe, expect, test } from 'vitest';
import { neighbourLogin, parseKubeKeyConfig } from '../../../src/kubekey-config/index.js';
import { cluster, inventory, kubeSphere, parse, refusal, savedAs, withWorkers } from './fixtures.js';

const swap = (from: string, to: string, text = cluster()) => text.replace(from, to);
const v1 = cluster({ version: 'v1alpha1' });

describe('reading as kk does', () => {
  test('applies the defaults', () => {
    const { hosts, groups, format, name, settings } = parse(cluster());
    expect([format, name, settings.kubernetesVersion]).toEqual(['v1alpha2', 'harbour', 'v1.23.10']);
    expect(groups).toEqual({ 'control-plane': ['cp'], etcd: ['cp'], worker: ['w1', 'w2'], registry: [] });
    expect(hosts[0]).toEqual({
      name: 'cp',
      address: '192.0.2.1',
      internalAddress: '192.0.2.1',
      port: 22,
      user: 'root',
      privateKeyPath: '~/.ssh/id_rsa',
      labels: {},
      roles: ['control-plane', 'etcd'],
      line: 7,
    });
  });

  test.each(Object.entries(savedAs))('gives the same hosts from %s', (_, save) => {
    const text = swap('hosts:', 'hosts: # 主机');
    expect(parse(save(text)).hosts).toEqual(parse(text).hosts);
  });

  test.each(['w[1:2]', 'w[01:02]', '"w[1:2]"'])('expands the range %s', (range) => {
    expect(parse(withWorkers(`\n    worker:\n    - ${range}`)).groups.worker).toEqual(['w1', 'w2']);
  });

  test('kk 1 keeps the text of an unquoted number', () => {
    expect(parse(swap('"first-secret"', '0123456', v1)).hosts[1].password).toBe('0123456');
  });

  test('kk 2 and 3 ignore the case of a field, take two address families, and allow a name twice in a group', () => {
    const text = swap('.11,', '.11, internaladdress: "192.0.2.21,2001:db8::21",', swap('- w1', '- w[1:2]'));
    expect(parse(text).hosts[1]).toMatchObject({ internalAddress: '192.0.2.21', internalAddressV6: '2001:db8::21' });
    expect(parse(text).groups.worker).toEqual(['w1', 'w2']);
  });

  test.each([
    ['a flow entry that goes on at any indentation', swap('.12, user', '.12, # rack 2\n user')],
    ['a comment straight after a brace', swap('2.1}', '2.1}# first')],
    [
      "a group and a key of the operator's own",
      swap('    etcd:', '    gpu: [w2]\n    etcd:', swap('w1,', 'w1, rack: a,')),
    ],
    ['another document first', `${kubeSphere}--- # the cluster\n${cluster()}`],
    ['empty documents', `---\n---\n${cluster()}---\n`],
    ['external etcd with no etcd group', swap('    etcd: [cp]\n', '', cluster({ rest: '  etcd: {type: external}\n' }))],
  ])('accepts %s', (_, text) => {
    expect(parse(text).groups.worker).toEqual(['w1', 'w2']);
  });

  test('reads kk 4, with inherited variables and its Config', () => {
    const kkConfig = 'kind: Config\nspec:\n  cri: {docker_version: 25.0.5}\n  native: {ntp: {servers: [192.0.2.9]}}\n';
    const config = parseKubeKeyConfig({
      path: 'inventory.yaml',
      bytes: Buffer.from(inventory()),
      kkConfig: { path: 'config.yaml', bytes: Buffer.from(kkConfig) },
    });
    expect(config.hosts).toMatchObject([
      { name: 'cp', address: 'cp', internalAddress: '192.0.2.1', user: 'ops', roles: ['control-plane'] },
      { name: 'w1', address: '198.51.100.11', user: 'ops', labels: { pool: 'web' }, roles: ['worker'], line: 11 },
    ]);
    expect(config.settings).toMatchObject({ dockerVersion: '25.0.5', ntpServers: ['192.0.2.9'] });
  });

  test('kk 4 takes set_hostname from its Config, else the entry, else its group, else the shared variables', () => {
    const native = (value: string, indent: number) => `\n${' '.repeat(indent)}native: {set_hostname: ${value}}`;
    const read = (text: string, spec = '') => {
      const kkConfig = { path: '/c.yaml', bytes: Buffer.from(`kind: Config\nspec:${spec}`) };
      const { settings, hosts } = parseKubeKeyConfig({ path: '/i.yaml', bytes: Buffer.from(text), kkConfig });
      return { newWorker: settings.setsHostname, w1: hosts[1].setsHostname };
    };
    const shared = swap('{user: ops}', `{user: ops}${native('false', 4)}`, inventory());
    const group = swap('kube_worker:', `kube_worker:\n      vars:${native('yes', 8)}`, shared);
    const entry = swap('192.0.2.11', `192.0.2.11${native('"{{ .rename }}"', 6)}`, group);
    expect(read(inventory())).toEqual({ newWorker: undefined, w1: undefined });
    expect(read(shared)).toEqual({ newWorker: false, w1: false });
    expect(read(group)).toEqual({ newWorker: true, w1: true });
    expect(read(entry)).toEqual({ newWorker: true, w1: false });
    expect(read(entry, native('False', 2))).toEqual({ newWorker: false, w1: false });
  });

  test('kk 4 gives a role to the hosts of an inner group', () => {
    const text = inventory('\n    kube_worker: {groups: [gpu]}\n    gpu: {hosts: [w1], groups: [kube_worker]}');
    expect(parse(text).groups.worker).toEqual(['w1']);
  });
});

describe('refusing what kk would choke on or misread', () => {
  test("a slip in the kind of kk 4's second file is shown on its line", () => {
    const kkConfig = { path: '/c.yaml', bytes: Buffer.from('spec: {}\nkind: CONFIG\n') };
    const read = () => parseKubeKeyConfig({ path: '/i.yaml', bytes: Buffer.from(inventory()), kkConfig });
    expect(refusal(read)).toMatchObject({ line: 2, text: expect.stringContaining('Did you mean Config?') });
  });

  test.each([
    ['version: v1.21.4-k3s', 'k3s', 17],
    ['version: v1.21.14-k8e', 'k8e', 17],
    ['version: v1.23.10\n    type: k3s', 'k3s', 18],
    ['version: v1.23.10\n    type: k8e', 'k8e', 18],
  ])('%j is not a cluster of kubeadm', (setting, name, line) => {
    for (const text of [cluster(), v1]) {
      expect(refusal(() => parse(swap('version: v1.23.10', setting, text)))).toMatchObject({
        outcome: 'invalid',
        line,
        text: expect.stringContaining(`a ${name} cluster`),
      });
    }
  });

  const lateMerge = swap('{name: w2,', '{name: w2, user: me, <<: {user: you},').replace('.12, user: ops', '.12');
  test.each([
    ['a mistyped group', swap('worker:', 'workers:'), 13, 'Did you mean worker?'],
    ['control-plane under kk 1', swap('master', 'control-plane', v1), 12, 'Did you mean master?'],
    ['a member with no entry', swap('- w2', '- w9'), 15, 'w9 is in the group worker but not under hosts'],
    ['a name twice under kk 1', swap('- w1', '- w[1:2]', v1), 15, 'twice'],
    ['a reversed range', swap('- w1', '- w[2:1]'), 14, 'reversed'],
    ['text after a range', swap('- w1', '- w[1:1].lan'), 14, 'drops what follows'],
    ['a range of letters', swap('- w1', '- w[a:c]'), 14, 'crashes'],
    ['a padded range', swap('- w1', '- w[08:09]'), 14, 'leading zeros'],
    ['an endless range', swap('- w1', '- w[1:99999999999999999999]'), 14, 'w3 is in the group'],
    ['a numeric password', swap('"first-secret"', '123456'), 8, 'reads a number'],
    ['a boolean password', swap('"first-secret"', 'off'), 8, 'reads a boolean'],
    ['a bare ? between braces', swap('"first-secret"', 'first-secret?'), 8, 'unquoted ?'],
    ['a quoted port', swap('w1,', 'w1, port: "22",'), 8, 'no quotes'],
    ['a mistyped key', swap('.11,', '.11, internalAdress: 192.0.2.21,'), 8, 'Did you mean internalAddress?'],
    ['a key in the wrong case under kk 1', swap('user:', 'User:', v1), 8, 'Did you mean user?'],
    ['no space after a colon', swap('password: "first-secret"', 'password:first-secret'), 8, 'Write "password: "'],
    ['a key twice', swap('w1,', 'w1, user: me,'), 8, 'appears twice'],
    ['a merge that overwrites', lateMerge, 9, 'Move <<'],
    ['a name twice', swap('name: w2', 'name: w1', swap('\n    - w2', '')), 9, 'shares the name w1'],
    ['an address twice', swap('2.12', '2.11'), 9, 'with w1 on line 8'],
    ['a bad address', swap('2.12', '2.312'), 9, 'not an IP address'],
    ['a wrong arch', swap('w1,', 'w1, arch: aarch64,'), 8, 'amd64 or arm64'],
    ['no name', swap('name: harbour', 'labels: {}'), 1, 'metadata.name'],
    ['no control plane', swap('master: [cp]', 'master: []'), 11, 'no control-plane host'],
    ['a group that is no list', swap('[cp]', 'cp'), 11, 'must be a list'],
    ['two clusters', `${cluster()}---\n${cluster()}`, 19, 'two clusters'],
    ['a separator that kk 1 misses', `${kubeSphere}--- # next\n${v1}`, 10, 'kk 1 misses'],
    ['KubeSphere with no version', `${cluster()}---\nkind: ConfigMap\n`, 19, 'labels.version'],
    ['a tab', swap('    etcd', '\tetcd'), 11, 'Indent with spaces'],
    ['a password read as a tag', swap('"first-secret"', '!first-secret '), 8, 'in quotes'],
    ['a password read as an alias', swap('"first-secret"', '*first-secret '), 8, 'no anchor'],
    ['a mistyped kind', swap('Cluster', 'cluster'), 2, 'Did you mean Cluster?'],
    ['a code fence', `\`\`\`yaml\n${cluster()}\`\`\``, 1, 'backticks'],
    ['an empty file', '', 1, 'no document of kind Cluster'],
    ["kk 4's other file", 'kind: Config\n', 1, '--kk-config'],
    ['a range under kk 4', inventory().replace('- w1', '- w[1:1]'), 27, 'kk 4 has no ranges'],
    [
      'a mistyped group under kk 4',
      inventory().replace('kube_worker:', 'kube_workers:'),
      25,
      'Did you mean kube_worker?',
    ],
    ['workers outside k8s_cluster', inventory().replace(', kube_worker]', ']'), 20, 'pass it over'],
    ['a numeric password under kk 4', inventory().replace('first-secret', '123456'), 15, 'reads a number'],
  ])('%s', (_, text, line, cause) => {
    const error = refusal(() => parse(text));
    expect(error).toMatchObject({ outcome: 'invalid', line, text: expect.stringContaining(cause) });
    expect(error.text).not.toMatch(/first-secret|123456/);
  });

  test.each([
    ['file-too-large', cluster({ rest: '#'.repeat(5 * 1024 * 1024) })],
    ['too-many-hosts', cluster({ hosts: '\n  - {name: a, internalAddress: 192.0.2.1}'.repeat(5001) })],
    ['too-many-hosts', cluster({ hosts: '\n  - {name: a}'.repeat(5001) })],
    [
      'too-many-aliases',
      Array.from({ length: 30 }, (_, n) => `a${n}: &a${n} [${n ? `*a${n - 1}, *a${n - 1}` : 1}]`).join('\n'),
    ],
    ['yaml-invalid', '['.repeat(20_000)],
    ['yaml-invalid', 'a: &a [*a]'],
    ['yaml-invalid', '\x7fELF\x02\x01\x01\0\0'],
  ])('%s', (code, text) => {
    expect(refusal(() => parse(text))).toMatchObject({ outcome: 'invalid', code });
  });
});

describe('the login that a new entry inherits', () => {
  test("is the workers' commonest, and holds nothing else", () => {
    const text = swap('  roleGroups', '  - {name: w3, address: 192.0.2.13, port: 2222, labels: {a: b}}\n  roleGroups');
    const login = neighbourLogin(parse(swap('- w2', '- w[2:3]', text)));
    expect(login).toEqual({ port: 22, user: 'ops', password: 'first-secret' });
  });

  test("is the control plane's where there is no worker", () => {
    expect(neighbourLogin(parse(withWorkers('')))).toEqual({ port: 22, user: 'root' });
  });
});
