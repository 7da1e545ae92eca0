import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { installFailure } from '../../../src/host/packages/failure.js';
import { NodejoinError } from '../../../src/model/errors.js';
import { filesFor, installNeededFirst, installPackages } from '../../../src/host/packages/install.js';
import { need } from '../../../src/model/fact.js';
import { hostFacts } from '../../support/facts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const systemOf = (overrides) => need(hostFacts({ system: overrides }).system);

function folderWith(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

// A stand-in whose "packages" are text: the first line is the name, the second what it needs.
const rpm = `case $1 in
  -qp) file=$5; name=$(head -n 1 "$file"); echo "name $name $file"; echo "has $name.so()(64bit) $file" ;;
  -U) shift 3; for file; do needs=$(sed -n 2p "$file")
      [ -z "$needs" ] || head -qn 1 "$@" | grep -qx "$needs" || printf '\\t%s.so()(64bit) is needed by x\\n' "$needs" >&2
    done ;;
esac`;

async function hostWith(manager: 'yum' | 'dnf', body = '') {
  const shell = await sandbox();
  const standIns = {
    [manager]: `for word; do case $word in -y | --setopt* | --disableplugin*) ;; *) printf '%s ' "$word" ;; esac; done >>/run/calls; echo >>/run/calls\n${body}`,
    rpm,
  };
  for (const args of Object.entries(standIns)) {
    await shell.run('mkdir -p /var/tmp; printf "#!/bin/sh\\n%s\\n" "$2" >"/run/bin/$1"; chmod +x "/run/bin/$1"', {
      args,
    });
  }
  const said: string[] = [];
  const stopper = new AbortController();
  const host = { shell, manager, progress: (line) => said.push(line), stop: stopper.signal };
  return {
    host,
    said,
    stopper,
    system: systemOf({ packageManager: manager }),
    calls: () => shell.sh('cat /run/calls'),
  };
}

describe.runIf(canSandbox())('with stand-ins for yum, dnf and rpm', () => {
  const locked = 'echo "Existing lock /var/run/yum.pid: another copy is running as pid 7." >&2; exit 1';

  test.each(['yum', 'dnf'] as const)("%s gets its family's names", async (manager) => {
    const { host, system, calls } = await hostWith(manager);
    await installPackages(host, system, ['conntrack', 'nfs-common', 'htop'], undefined);
    expect(await calls()).toBe('install conntrack-tools nfs-utils htop \n');
  });

  test.each([
    ['yum', true],
    ['dnf', false],
  ] as const)('%s is told to tolerate no missing name, a setting that dnf5 refuses: %s', async (manager, isTold) => {
    const { host, system } = await hostWith(manager, 'echo "$*" >/run/words');
    await installPackages(host, system, ['socat'], undefined);
    expect((await host.shell.sh('cat /run/words')).includes('skip_missing_names_on_install')).toBe(isTold);
  });

  test('a lock is waited out, and shown meanwhile', async () => {
    const { host, system, said, calls } = await hostWith('yum', `[ "$(wc -l </run/calls)" -gt 1 ] || { ${locked}; }`);
    await installPackages(host, system, ['socat'], undefined);
    expect(await calls()).toBe('install socat \ninstall socat \n');
    expect(said.join()).toContain('running as pid 7');
  });

  test('the wait for a lock ends at its deadline, or at Ctrl-C', async () => {
    const { host, system, stopper } = await hostWith('yum', locked);
    await expect(installPackages({ ...host, lockWaitMs: 1 }, system, ['socat'], undefined)).rejects.toMatchObject({
      code: 'package-lock-held',
    });
    stopper.abort(new Error('stopped'));
    await expect(installPackages(host, system, ['socat'], undefined)).rejects.toThrow('stopped');
  });

  test('the folder gives what is wanted and what that needs, and the repositories the rest', async () => {
    const { host, system, calls } = await hostWith('yum');
    const folder = folderWith({
      'ct.rpm': 'conntrack-tools\nlibq\n',
      'libq.rpm': 'libq\nlibm\n',
      'libm.rpm': 'libm\n',
      'glibc.rpm': 'glibc\n',
    });
    expect(await installPackages(host, system, ['conntrack', 'socat'], folder)).toBe(
      `conntrack-tools came from ${folder}.`,
    );
    expect(await calls()).toBe('install --disablerepo=* ./ct.rpm ./libq.rpm ./libm.rpm \ninstall socat \n');
    expect(await host.shell.sh('ls /var/tmp')).toBe('');
  });

  test.each(['--nogpgcheck', 'openssh-server-', 'a b', '*'])('%j is refused as a name', async (name) => {
    const { host, system } = await hostWith('dnf');
    await expect(installPackages(host, system, [name], undefined)).rejects.toMatchObject({ outcome: 'invalid' });
  });
});

test('a host gets the files of its own format, architecture and release', async () => {
  const names = [
    'a.el7.x86_64.rpm',
    'b.noarch.rpm',
    'a.el8.x86_64.rpm',
    'a.el7.aarch64.rpm',
    'a.el7.src.rpm',
    'a_amd64.deb',
  ];
  const folder = folderWith(Object.fromEntries(names.map((name) => [name, ''])));
  const files = await filesFor(folder, systemOf({ packageManager: 'yum', kernel: '3.10.0-957.el7.x86_64' }));
  expect(files.map((file) => basename(file))).toEqual(names.slice(0, 2));
  await expect(filesFor(join(folder, 'absent'), systemOf({}))).rejects.toMatchObject({ outcome: 'invalid' });
});

test.each([
  [
    'package-repository-dead',
    /vault/,
    'Could not retrieve mirrorlist http://mirrorlist.centos.org/?release=7\nCannot find a valid baseurl for repo: base/7/x86_64',
  ],
  [
    'package-repository-dead',
    /at repo\.test is/,
    "Errors during downloading metadata for repository 'a':\n  - Curl error (6): Could not resolve host for http://me:secret@repo.test/x\nNo match for argument: socat",
  ],
  [
    'package-not-found',
    /packageFolder/,
    'No package socat available.\nError: Not tolerating missing names on install, stopping.',
  ],
  ['package-install-failed', /enough free space/, "Reading package lists...\nE: You don't have enough free space"],
])('%s is told from the output, %s', (code, words, output) => {
  const error = installFailure('host-d', ['socat'], output);
  expect(error.code).toBe(code);
  expect(`${error.message} ${error.remedy}`).toMatch(words);
});

test('a package that is only wanted, and cannot be had, does not keep out those that are needed', async () => {
  const installed = [];
  const install = async (names) => {
    if (names.includes('ipvsadm')) throw new NodejoinError('No ipvsadm.', { code: 'package-not-found', remedy: '' });
    installed.push(...names);
  };
  expect(await installNeededFirst(install, { names: ['socat', 'ipvsadm'], optional: ['ipvsadm'] })).toContain(
    'without ipvsadm',
  );
  expect(installed).toEqual(['socat']);
  await expect(installNeededFirst(install, { names: ['socat', 'ipvsadm'] })).rejects.toThrow('No ipvsadm.');
});
