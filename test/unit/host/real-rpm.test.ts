// Debian's real dnf and rpm, on packages that the test builds. They install below a /usr that is the sandbox's own.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import packagesScript from '../../../src/host/facts/packages.sh';
import { installPackages } from '../../../src/host/packages/install.js';
import { need } from '../../../src/model/fact.js';
import { hostFacts } from '../../support/facts.js';
import { put } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const specs = {
  'conntrack-tools': 'Requires: libq',
  libq: '',
  'iptables-ebtables': 'Provides: ebtables',
  unwanted: '',
};

async function rpmHost() {
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-rpms-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, more] of Object.entries(specs)) {
    const head = `Name: ${name}\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n${more}`;
    writeFileSync(join(folder, `${name}.spec`), `${head}\n%description\n%files\n`);
  }
  const shell = await sandbox();
  await put(shell, {
    '/etc/passwd': 'root:x:0:0::/var/root:/bin/sh\n',
    '/etc/group': 'root:x:0:\n',
    '/etc/dnf/dnf.conf': '[main]\ngpgcheck=0\n',
    '/etc/dnf/vars/releasever': '9\n',
    '/etc/rpm/macros': '%_dbpath /var/lib/rpm\n',
  });
  await shell.sh(`mkdir -p /var/tmp /var/root /etc/yum.repos.d; cd ${folder}
    rpmbuild --quiet -bb --define '_topdir /var/build' --define '_rpmdir .' --define '_rpmfilename %%{NAME}.noarch.rpm' ./*.spec`);
  const host = { shell, manager: 'dnf' as const, progress() {}, stop: new AbortController().signal };
  const system = need(hostFacts({ system: { packageManager: 'dnf' } }).system);
  return {
    shell,
    folder,
    install: (names, from?) => installPackages(host, system, names, from),
    installed: () => shell.sh("rpm -qa --qf '%{NAME}\\n' | sort | xargs"),
    repository: (name, url) =>
      put(shell, { [`/etc/yum.repos.d/${name}.repo`]: `[${name}]\nname=${name}\nbaseurl=${url}\n` }),
  };
}

describe.runIf(canSandbox('dnf', 'rpmbuild', 'createrepo_c'))('with the real dnf', { timeout: 60_000 }, () => {
  test('a folder gives a package by a name that it only provides, with what it needs and no more', async () => {
    const { shell, folder, install, installed } = await rpmHost();
    await install(['conntrack', 'ebtables'], folder);
    expect(await installed()).toBe('conntrack-tools iptables-ebtables libq\n');
    const { stdout } = await shell.machine('host-d', { netns: false, without: ['dpkg-query'] }).run(packagesScript);
    expect(stdout).toContain('ii ebtables\n');
  });

  test('a dead repository does not hide a live one, and a name that neither has is an error', async () => {
    const { shell, folder, install, installed, repository } = await rpmHost();
    await shell.sh(`createrepo_c --quiet ${folder}`);
    await repository('live', `file://${folder}`);
    await expect(install(['libq', 'absent'])).rejects.toMatchObject({ code: 'package-not-found' });
    await repository('dead', 'file:///var/gone');
    await install(['conntrack']);
    expect(await installed()).toBe('conntrack-tools libq\n');
    await expect(install(['absent'])).rejects.toMatchObject({ code: 'package-repository-dead' });
  });
});
