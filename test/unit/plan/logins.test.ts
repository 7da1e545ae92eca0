import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { chooseLogin } from '../../../src/workflow/logins.js';
import { parseKubeKeyConfig } from '../../../src/kubekey-config/index.js';

const config = parseKubeKeyConfig({
  path: 'config.yaml',
  bytes: Buffer.from(`apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata: {name: test}
spec:
  hosts:
  - {name: cp, address: 192.0.2.1}
  - {name: w1, address: 192.0.2.2, user: deploy, port: 2222, password: from-config}
  roleGroups: {etcd: [cp], control-plane: [cp], worker: [w1]}
`),
});
const inventory = {
  defaults: {},
  hosts: [{ name: 'listed', address: '192.0.2.5', user: 'ops', password: { env: 'NODE_PASSWORD' } }],
};
const choose = (name, flags = {}) => chooseLogin(name, { inventory, config }, { flags });

beforeAll(() => {
  const home = mkdtempSync(join(tmpdir(), 'nodejoin-home-'));
  mkdirSync(join(home, '.ssh'));
  writeFileSync(join(home, '.ssh/config'), 'Host aliased\n  HostName 192.0.2.6\n  User admin\n');
  vi.stubEnv('HOME', home).stubEnv('NODE_PASSWORD', 'from-env');
  return () => rmSync(home, { recursive: true });
});

describe('a login', () => {
  it("is inherited from the workers' entries", async () => {
    expect(await choose('new')).toMatchObject({
      login: { address: 'new', user: 'deploy', port: 2222, password: 'from-config' },
      passwordInConfig: true,
    });
  });

  it("comes from the inventory, whose password is not the config's to keep", async () => {
    expect(await choose('listed')).toMatchObject({
      login: { address: '192.0.2.5', user: 'ops', password: 'from-env' },
      passwordInConfig: false,
    });
  });

  it("comes from the SSH config, and then takes no other account's password", async () => {
    expect((await choose('aliased')).login).toMatchObject({ address: '192.0.2.6', user: 'admin', password: undefined });
  });

  it('comes from flags above all', async () => {
    expect((await choose('listed', { address: '192.0.2.9', user: 'root', port: 22 })).login).toMatchObject({
      address: '192.0.2.9',
      user: 'root',
      port: 22,
      password: undefined,
    });
  });
});
