import { afterEach, describe, expect, it } from 'vitest';
import { exec, fault, images, lab, nodejoin, profile, reset, sh, waitFor, writeFile } from '../lab/harness.js';
import { addDirectly, expectOk, runningVersion, runtime } from '../support/direct-lab.js';
import { expectReleased } from '../support/lab-cluster.js';
import { findingIds } from '../support/lab-kk.js';

const packageName = runtime === 'docker' ? 'docker.io' : 'containerd';
const withdrawPackages = (host) =>
  sh(
    host,
    'apt-get -qq update; apt-get -qq --yes install socat conntrack chrony ipset ebtables ipvsadm ethtool; : >/etc/apt/sources.list; apt-get -qq update',
  );
const noteOf = ({ report }, index) =>
  JSON.stringify(report.hosts[index].actions.find(({ id }) => id.endsWith('-runtime')));

describe(`${runtime} on a new host`, () => {
  afterEach(() => reset('host-d', 'host-e', 'host-f'));

  it("ends up at the cluster's version, from the repository or by copying, and stays so after a reboot", async () => {
    const hosts = ['host-d', 'host-e', 'host-f'];
    await Promise.all([fault('runtime-version-mismatch', 'host-d'), fault('runtime-version-mismatch', 'host-e')]);
    await Promise.all([withdrawPackages('host-e'), withdrawPackages('host-f')]);
    const packagedFiles = () => sh('host-e', `dpkg -L ${packageName} | grep 'bin/' | xargs sha256sum`);
    const [wanted, packaged] = await Promise.all([runningVersion('host-b'), packagedFiles()]);
    expect(await runningVersion('host-e')).not.toBe(wanted);

    const result = await addDirectly(...hosts);
    expectOk(result);
    await Promise.all(hosts.map(expectReleased));
    expect([noteOf(result, 0), noteOf(result, 1)]).toEqual([
      expect.stringContaining('repository'),
      expect.stringMatching(/came from host-[bc]/),
    ]);
    expect(await packagedFiles()).toBe(packaged);
    for (const host of hosts) {
      await lab('stop', host);
      await lab('start', host);
      await waitFor(async () => (await runningVersion(host)) === wanted, { what: `${runtime} on ${host}` });
    }
  });

  it.runIf(profile === 'legacy')(
    "replaces loose programs in place with a backup, and takes the playbook's package folder first",
    async () => {
      await Promise.all(['host-d', 'host-e'].map((host) => fault('runtime-version-mismatch', host)));
      await sh('host-e', `apt-get -qq update; mkdir /tmp/debs; cd /tmp/debs; apt-get -qq download ${packageName}`);
      await sh(
        'bastion',
        'rm -rf /tmp/site; mkdir /tmp/site; scp -qr -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no host-e:/tmp/debs /tmp/site',
      );
      await Promise.all([withdrawPackages('host-d'), withdrawPackages('host-e')]);
      await fault('runtime-unpackaged', 'host-d');
      await writeFile('bastion', '/tmp/site/playbook.yaml', 'version: 1\nextends: default\npackageFolder: debs\n');

      const result = await addDirectly('host-d', 'host-e', '-p', '/tmp/site/playbook.yaml');
      expectOk(result);
      const wanted = await runningVersion('host-b');
      expect(await Promise.all(['host-d', 'host-e'].map(runningVersion))).toEqual([wanted, wanted]);
      expect(noteOf(result, 1)).toContain('/tmp/site/debs');
      expect(await sh('host-d', 'find /var/lib/nodejoin/backup -type f')).toMatch(
        /replaced\/usr\/s?bin\/(dockerd|containerd)$/m,
      );
      expect(await sh('host-d', 'ls /usr/local/*bin')).not.toContain(runtime);
    },
  );

  it.runIf(profile === 'current')(
    "gets the peers' cgroup driver, CRI and registry trust before kk joins it",
    async () => {
      await fault('cgroup-driver-mismatch', 'host-d');
      await fault('registry-untrusted', 'host-d');
      await fault('runtime-preinstalled', 'host-e');
      expectOk(await nodejoin('add', 'host-d', 'host-e', '--yes', '--json'));
      await Promise.all(['host-d', 'host-e'].map(expectReleased));
      expect(await sh('host-d', `cat /etc/${runtime}/*.{json,toml} 2>/dev/null || true`)).toMatch(
        /=cgroupfs|SystemdCgroup = false/,
      );
    },
  );

  it.runIf(profile === 'current')("keeps a skipped version while it gets the peers' cgroup driver", async () => {
    await fault('runtime-version-mismatch', 'host-d');
    await fault('cgroup-driver-mismatch', 'host-d');
    const version = await runningVersion('host-d');
    const result = await addDirectly('host-d', '--skip', 'runtime-version-mismatch');
    expectOk(result);
    expect(noteOf(result, 0)).toContain(`Restart ${runtime} with the cgroupfs cgroup driver`);
    expect(await runningVersion('host-d')).toBe(version);
  });

  it.runIf(profile === 'current')("is left alone while it holds an operator's container", async () => {
    await fault('runtime-version-mismatch', 'host-d');
    const create = {
      docker: `docker create --name mine ${images.pause}`,
      containerd: `ctr images pull --hosts-dir /etc/containerd/certs.d ${images.pause}; ctr containers create ${images.pause} mine`,
    };
    await sh('host-d', create[runtime]);
    const version = await runningVersion('host-d');
    const { code, report } = await addDirectly('host-d');
    expect([code, findingIds(report)]).toEqual([3, expect.arrayContaining(['runtime-version-mismatch'])]);
    expect(await runningVersion('host-d')).toBe(version);

    // One that appears after the plan was made stops even a fix that was asked for.
    const late = create[runtime].replace('mine', 'late');
    await writeFile(
      'host-d',
      '/etc/apt/apt.conf.d/99late',
      `DPkg::Post-Invoke { "(${late}) >/dev/null 2>&1 || true"; };\n`,
    );
    const second = await addDirectly('host-d', '--fix', 'runtime-version-mismatch');
    expect(second.stdout).toMatch(/left alone, since it holds container (default\/)?late/);
    expect(await runningVersion('host-d')).toBe(version);
  });

  it.runIf(profile === 'current')('gets its old files back when it will not start with the new ones', async () => {
    await fault('cgroup-driver-mismatch', 'host-d');
    const settings = `/etc/${runtime}/${runtime === 'docker' ? 'daemon.json' : 'config.toml'}`;
    const picky = `[Service]\nRestart=no\nExecStartPre=/bin/grep -qE "=systemd|SystemdCgroup = true" ${settings}\n`;
    await writeFile('host-d', `/etc/systemd/system/${runtime}.service.d/picky.conf`, picky);
    const before = await sh('host-d', `cat ${settings}`);
    expect((await addDirectly('host-d')).stdout).toContain(`Could not start ${runtime}`);
    expect(await sh('host-d', `cat ${settings}`)).toBe(before);
    expect((await exec('host-d', ['systemctl', 'is-active', runtime])).stdout).toBe('active\n');
  });
});
