// Full disks, lost connections and power cuts, met by the real scripts on a throwaway machine.
import { describe, expect, test } from 'vitest';
import { managersSection, proxiesSection } from '../../../src/host/facts/environment.js';
import { installPackages } from '../../../src/host/packages/install.js';
import { clean } from '../../../src/leftovers/clean.js';
import { need } from '../../../src/model/fact.js';
import { judgeHost } from '../../../src/rules/index.js';
import { applyAction } from '../../../src/workflow/apply-action.js';
import { hostFacts } from '../../support/facts.js';
import { atTheCut, cutOff, leftoverFacts, put, standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { contextOf } from '../rules/scenario.js';

const stop = new AbortController().signal;
const problemOf = (id, scenario) => judgeHost(contextOf(scenario)).problems.find((problem) => problem.id === id);

function fix(host, id, scenario) {
  const { host: candidate, reference, playbook } = contextOf(scenario);
  const session = { run: { id: 'r', stop }, playbook, shell: async () => host } as any;
  return applyAction(session, { ...candidate, reference }, problemOf(id, scenario).action, () => {});
}

function install(shell, manager, progress = () => {}) {
  const system = need(hostFacts({ system: { packageManager: manager } }).system);
  return installPackages({ shell, manager, progress, stop }, system, ['socat'], undefined);
}

const swapOn = { host: { swap: { active: ['/s'] } } };
const path = (name) => [{ component: 'flannel', kind: 'path', path: name }] as any;

describe.runIf(canSandbox('ip'))('with no room for a backup', () => {
  const fill = `mkdir /var/lib/nodejoin; mount -t tmpfs -o size=64k small /var/lib/nodejoin
    cat /dev/zero >/var/lib/nodejoin/filler 2>/dev/null || true`;

  test('swap stays on, and no empty copy passes for a backup', async () => {
    const host = await sandbox();
    await standIn(host, 'swapoff', 'echo swapoff >>/etc/fstab');
    await host.sh(`echo '/s none swap sw 0 0' >/etc/fstab; ${fill}`);
    await expect(fix(host, 'swap-on', swapOn)).rejects.toThrow(/Could not turn swap off/);
    expect(await host.sh('cat /etc/fstab; find /var/lib/nodejoin/backup -type f')).toBe('/s none swap sw 0 0\n');
  });

  test('a kernel parameter stays as it is', async () => {
    const host = await sandbox();
    await host.sh(`echo net.ipv4.ip_forward=0 >/etc/sysctl.conf; echo 0 >/proc/sys/net/ipv4/ip_forward; ${fill}`);
    await expect(fix(host, 'forwarding-off', { host: { sysctl: { live: {} } } })).rejects.toThrow(/Could not/);
    expect(await host.sh('cat /proc/sys/net/ipv4/ip_forward /etc/sysctl.conf')).toBe('0\nnet.ipv4.ip_forward=0\n');
  });

  test('cleaning leaves the file, and no part of it', async () => {
    const host = await sandbox();
    await host.sh(`${fill}; rm /var/lib/nodejoin/filler; head -c 99000 /dev/zero >/etc/big`);
    await expect(clean(host, path('/etc/big'), 'r')).rejects.toMatchObject({ code: 'clean-failed' });
    expect(await host.sh('wc -c </etc/big; find /var/lib/nodejoin -name "big*"')).toBe('99000\n');
  });
});

describe.runIf(canSandbox('ip', 'flock'))('when the connection goes', () => {
  test.each([
    ['apt', 'apt-get'],
    ['yum', 'yum'],
  ])('%s finishes, and the next run waits for it', async (manager, command) => {
    const host = await sandbox();
    await standIn(
      host,
      command,
      `if [ -e /run/reached ]; then echo second >>/run/log; exit; fi
      ${atTheCut}; echo Unpacking; timeout 5 sh -c 'until [ -e /run/go ]; do sleep 0.05; done'; echo first >>/run/log`,
    );
    await expect(install(cutOff(host), manager)).rejects.toThrow('connection was lost');
    await install(host, manager, (line) => void (line.includes('earlier run') && host.sh(': >/run/go')));
    expect(await host.sh('cat /run/log')).toBe('first\nsecond\n');
  });

  test('a fix runs to its end', async () => {
    const host = await sandbox();
    await standIn(host, 'systemctl', `${atTheCut}; echo done || exit; echo "$*" >>/run/log`);
    const proxies = [{ source: 'containerd', url: 'http://p', noProxy: [] }];
    await expect(fix(cutOff(host), 'proxy-env', { host: { proxies } })).rejects.toThrow('connection was lost');
    await clean(host, [], 'r');
    expect(await host.sh('cat /run/log')).toBe('daemon-reload\ntry-restart containerd\n');
  });

  test('a change that was still waiting for its turn is not made', async () => {
    const host = await sandbox();
    await host.sh(`echo mine >/etc/file; : >/run/nodejoin.lock; exec 8</run/nodejoin.lock; flock 8
      { sleep 0.3; ${atTheCut}; } >/dev/null 2>&1 &`);
    await expect(clean(cutOff(host), path('/etc/file'), 'r')).rejects.toThrow('connection was lost');
    await clean(host, [], 'r');
    expect(await host.sh('cat /etc/file')).toBe('mine\n');
  });

  test('a daemon that an install started does not keep the next change waiting', async () => {
    const host = await sandbox();
    await standIn(host, 'yum', 'sleep 60 >/dev/null 2>&1 &');
    await install(host, 'yum');
    expect((await host.run('flock -n /run/nodejoin.lock true')).code).toBe(0);
  });

  test("input that is cut short never makes a leftover's parent folder go", async () => {
    const host = await sandbox();
    await put(host, { '/etc/cni/mine': 'mine', '/etc/cni/net.d/old': 'old' });
    const run = (script, options) => host.run(script, { ...options, stdin: options.stdin?.split('/net.d')[0] });
    await clean({ name: 'host-d', run }, path('/etc/cni/net.d/old'), 'r');
    expect(await host.sh('cat /etc/cni/mine')).toBe('mine');
  });

  test('a runtime that was changed and not restarted is an error, which the fix restarts', async () => {
    const host = await sandbox();
    await host.sh(': >/run/nodejoin-runtime-pending');
    expect(problemOf('runtime-preinstalled', { host: await leftoverFacts(host) })).toMatchObject({
      severity: 'error',
      optIn: false,
      action: { step: { kind: 'runtime' } },
    });
  });
});

describe.runIf(canSandbox('ip'))('a setting that was written and never loaded', () => {
  const read = async (host, section) => section.parse((await host.run(section.script)).stdout);

  test('by NetworkManager is still a fault, until the fix has run to its end', async () => {
    const host = await sandbox();
    const scenario = async () => ({
      host: { units: { NetworkManager: { active: true } }, managers: await read(host, managersSection) },
    });
    await standIn(host, 'systemctl', 'exit 1');
    await expect(fix(host, 'network-manager', await scenario())).rejects.toThrow(/Could not/);
    expect(problemOf('network-manager', await scenario())).toBeDefined();
    await standIn(host, 'systemctl', 'exit 0');
    await fix(host, 'network-manager', await scenario());
    expect(problemOf('network-manager', await scenario())).toBeUndefined();
  });

  test("by containerd is still a fault, since the daemon's own environment counts", async () => {
    const host = await sandbox();
    await host.sh('HTTPS_PROXY=http://p sleep 60 >/dev/null 2>&1 & echo $! >/run/pid');
    const shown = 'MainPID=$(cat /run/pid)\nEnvironment=HTTPS_PROXY=http://p NO_PROXY=*\nId=containerd.service';
    await standIn(host, 'systemctl', `[ "$1" = show ] && echo "${shown}"`);
    const scenario = async () => ({ host: { proxies: await read(host, proxiesSection) } });
    await expect(fix(host, 'proxy-env', await scenario())).rejects.toThrow(/Could not/);
    expect(problemOf('proxy-env', await scenario())).toBeDefined();
  });
});

describe('after a power cut', () => {
  test.runIf(canSandbox('ip', 'apt-get', 'dpkg-deb')).each([
    ['postinst', 'configure'],
    ['preinst', 'install'],
  ])(
    'in its %s, a real dpkg has its package named and finished',
    async (script) => {
      const host = await sandbox();
      await put(host, {
        '/etc/passwd': 'root:x:0:0::/:/bin/sh\n',
        '/etc/group': 'root:x:0:\n',
        '/var/lib/dpkg/status': '',
        '/etc/apt/sources.list': 'deb [trusted=yes] file:/var/repo ./\n',
        '/var/p/DEBIAN/control':
          'Package: socat\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: synthetic\n',
        [`/var/p/DEBIAN/${script}`]: '#!/bin/sh\n[ -e /run/cut ] || { : >/run/cut; kill -9 $PPID; }\n',
        '/var/p/var/socat': 'whole',
      });
      await host.sh(`mount -t tmpfs tmp /tmp; cd /var; chmod 755 p/DEBIAN p/DEBIAN/*inst
        mkdir -p repo lib/dpkg/updates lib/dpkg/info lib/apt/lists/partial cache/apt/archives/partial log/apt /etc/apt/apt.conf.d
        dpkg-deb -b p repo/socat.deb; cd repo
        { cat ../p/DEBIAN/control; echo "Filename: ./socat.deb"; echo "Size: $(wc -c <socat.deb)"; echo "SHA256: $(sha256sum <socat.deb | cut -c 1-64)"; } >Packages
        dpkg -i socat.deb || true`);
      const scenario = { host: { ...(await leftoverFacts(host)), system: { packageManager: 'apt' } } };
      expect(problemOf('missing-packages', scenario)).toMatchObject({
        severity: 'error',
        summary: 'socat is only half installed.',
      });
      await fix(host, 'missing-packages', scenario);
      expect(await host.sh("dpkg-query -W -f '${db:Status-Abbrev}' socat; cat /var/socat")).toBe('ii whole');
    },
    30_000,
  );

  test.runIf(canSandbox('ip'))('a package that yum was installing is named and installed again', async () => {
    const host = await sandbox();
    await standIn(host, 'rpm', '[ -e /run/installed ]');
    await standIn(host, 'yum', 'kill -9 $PPID');
    await expect(install(host, 'yum')).rejects.toThrow();
    await standIn(host, 'yum', 'for last; do :; done; echo "$last" >/run/installed');
    const scenario = { host: { ...(await leftoverFacts(host)), system: { packageManager: 'yum' } } };
    expect(problemOf('missing-packages', scenario)?.summary).toBe('socat is only half installed.');
    await fix(host, 'missing-packages', scenario);
    expect(await host.sh('cat /run/installed; ls /var/lib/nodejoin')).toBe('socat\n');
  });
});
