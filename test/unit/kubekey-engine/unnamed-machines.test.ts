// What kk may do to machines that the run was not given, and what the plan says of those that it was.
import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { containerd, runningUnit } from '../../support/facts.js';
import { configText, inventoryText, joiner, world } from './world.js';

const haproxy = '  controlPlaneEndpoint: {internalLoadbalancer: haproxy}\n';
const ntp = '  system: {ntpServers: [host-b, ntp.example], timezone: Asia/Shanghai}\n';
const sysctl = (key, value, file = '/etc/sysctl.conf') => ({
  sysctl: { atBoot: { [key]: value }, bootFiles: { [key]: file } },
});
const kk4 = (vars = '{}') => ({ version: '4.0.6', config: `${inventoryText}  vars: ${vars}\n` });
const withDisk = kk4('{kubernetes: {storage_disks: [{device: sdb, mountpoint: /data}]}}');
const withMore = (more, version = '3.1.12') => ({ version, config: configText({ more }) });

async function errorsIn(place, options = {}) {
  const { cluster, hosts } = await (await place.engine({ isolate: true, ...options })).check([joiner()]);
  return [...cluster.problems, ...hosts.get('host-d').problems].filter(({ severity }) => severity === 'error');
}

function controlPlaneWith(setting, found) {
  const place = world(setting);
  if (typeof found === 'string') place.machine('host-a').inspection += found;
  else place.machine('host-a').facts = found;
  return place;
}

describe('a host that kk has to visit', () => {
  it.each([
    [{}, 'firewall=firewalld', 'loses firewalld'],
    [{}, 'hostname=-old', 'is renamed'],
    [{}, 'swap=on', 'loses its swap'],
    [{}, 'selinux=enforcing', 'loses SELinux'],
    [{}, 'iptables=nft', 'iptables-legacy'],
    [{}, sysctl('vm.max_map_count', '1048576'), 'loses its vm.max_map_count = 1048576'],
    [withMore(ntp), 'timeServer=10.0.0.1', 'stops taking its time from 10.0.0.1'],
    [withMore(ntp), 'timezone=other', 'time zone Asia/Shanghai'],
    [kk4(), 'timeServer=ntp.example', 'stops taking its time from ntp.example'],
    [{}, sysctl('kernel.pid_max', '4194304'), 'loses its kernel.pid_max'],
    [{}, { sysctl: { unknown: 'timed out' } }, 'tuned sysctls, if it has any (timed out)'],
    [kk4(), 'etcdVersion=3.5.13', 'gets etcd 3.5.24 in place of 3.5.13'],
    [withDisk, 'disk=/dev/sdb ext4 /srv', '/dev/sdb formatted'],
    [kk4(), 'securePath=lacking', '/etc/sudoers'],
    [kk4(), 'missing=ipvsadm\ngetsPackages=yes', 'gets ipvsadm installed'],
  ])('blocks the run if it would really change: %#', async (setting, found, change) => {
    expect(await errorsIn(controlPlaneWith(setting, found))).toMatchObject([
      {
        id: 'kk-rewrites-existing',
        evidence: expect.stringContaining(change),
        remedy: expect.stringContaining('--engine kubeadm'),
      },
    ]);
  });

  it.each([
    ["kk's own value of a sysctl", {}, sysctl('vm.swappiness', '1')],
    ["a distribution's sysctl", {}, sysctl('kernel.pid_max', '999999', '/usr/lib/sysctl.d/50-pid-max.conf')],
    ['a sysctl that this kk leaves alone', { version: '2.3.0' }, sysctl('net.core.somaxconn', '1024')],
    ['a missing package on a system where kk 4 installs none', kk4(), 'missing=ipvsadm'],
    ['nft, which kk 4.0.6 leaves alone', kk4(), 'iptables=nft'],
    ['the etcd that the settings name', kk4('{etcd: {etcd_version: v3.5.13}}'), 'etcdVersion=3.5.13'],
    ['a disk that is mounted as kk wants it', withDisk, 'disk=/dev/sdb xfs /data'],
    ['time servers that kk is not told to set', {}, 'timeServer=10.0.0.1'],
    ["the config's time servers, by name or address", withMore(ntp), 'timeServer=192.0.2.12\ntimeServer=ntp.example'],
    ['time servers where kk 4 has NTP off', kk4('{native: {ntp: {enabled: false}}}'), 'timeServer=10.0.0.1'],
    ['a firewall where kk skips its set-up', withMore('  system: {skipConfigureOS: true}\n'), 'firewall=firewalld'],
  ])('raises no alarm for %s', async (_, setting, found) => {
    expect(await errorsIn(controlPlaneWith(setting, found))).toEqual([]);
  });
});

it("kk 4 does not get to edit the bastion's sudoers unasked", async () => {
  const place = world(kk4());
  writeFileSync(place.path('sudo'), '#!/bin/sh\necho lacking\n');
  expect(await errorsIn(place)).toMatchObject([
    { id: 'kk-rewrites-existing', summary: expect.stringContaining('bastion') },
  ]);
});

describe('a worker', () => {
  it.each([
    ['', 'firewall=firewalld'],
    [haproxy, ''],
    [haproxy, 'haproxy=registry.cn-beijing.aliyuncs.com/kubesphereio/haproxy:2.3'],
  ])('that kk would change blocks only a run that does not spare it: %j %j', async (more, found) => {
    const place = world({ config: configText({ workers: ['host-b'], more }) });
    Object.assign(place.machine('host-b'), { inspection: `hostname=host-b\n${found}`, hasHaproxy: true });
    expect(await errorsIn(place)).toEqual([]);
    expect(await errorsIn(place, { isolate: false })).toMatchObject([{ id: 'kk-rewrites-existing' }]);
  });

  it('is not cut off by a haproxy that the config has newly turned on', async () => {
    const place = world(withMore(haproxy));
    expect(await errorsIn(place)).toMatchObject([{ id: 'kk-enables-haproxy', unwaivable: true }]);
    place.machine('host-b').hasHaproxy = true;
    expect(await errorsIn(place)).toEqual([]);
  });

  it("is said to miss the config's scripts", async () => {
    const place = world(withMore('  system: {preInstall: [{name: disks, bash: "true"}]}\n'));
    const { effects } = await (await place.engine({ isolate: true })).check([joiner()]);
    expect(effects.join('\n')).toMatch(/kept away from host-b and host-c.*the config's scripts/);
  });
});

describe('the new host', () => {
  it.each([
    [kk4('{native: {set_hostname: false}}'), [], 'ip-10-0-0-7', ['kk-keeps-hostname']],
    [kk4(), ['--set', 'a=b,native.set_hostname=false'], 'ip-10-0-0-7', ['kk-keeps-hostname']],
    [kk4('{native: {set_hostname: false}}'), [], 'host-d', []],
    [kk4(), [], 'ip-10-0-0-7', []],
  ])('never joins under a name that is not held: %#', async (setting, args, hostname, ids) => {
    const { hosts } = await (
      await world(setting).engine({ args })
    ).check([joiner('host-d', {}, { system: { hostname } })]);
    expect(hosts.get('host-d').problems.map(({ id }) => id)).toEqual(ids);
  });

  it.each([[['container db']], [null]])('keeps a runtime that holds %j from kk 4', async (operatorData) => {
    const place = world(kk4());
    place.machine('host-d').inspection += 'containerd=containerd github.com/containerd/containerd 1.7.13~ds1';
    const host = joiner('host-d', {}, { runtime: { containerd: containerd({ operatorData }) } });
    const { hosts } = await (await place.engine()).check([host]);
    expect(hosts.get('host-d').problems).toMatchObject([{ id: 'kk-replaces-runtime', severity: 'error' }]);
  });

  it.each([
    ['disk=/dev/sdb ', []],
    ['disk=/dev/sdb \ndisk=/dev/sdb ext4', ['kk-formats-disk']],
  ])('has only a blank disk formatted: %j', async (found, ids) => {
    const place = controlPlaneWith(withDisk, 'disk=/dev/sdb xfs /data');
    place.machine('host-d').inspection += found;
    expect((await errorsIn(place)).map(({ id }) => id)).toEqual(ids);
    expect((await (await place.engine()).workOn(joiner())).items).toContain('/dev/sdb formatted as xfs, for /data');
  });

  it('has its new name, its firewall and SELinux in the plan, where they change', async () => {
    const engine = await world().engine();
    const facts = { system: { hostname: 'ip-10-0-0-7', selinux: 'enforcing' }, units: { firewalld: runningUnit } };
    expect((await engine.workOn(joiner('host-d', {}, facts))).changes).toMatchObject([
      { id: 'rename-host', summary: 'Rename the host from ip-10-0-0-7 to host-d' },
      { id: 'stop-firewall' },
      { id: 'relax-selinux' },
    ]);
    expect((await engine.workOn(joiner())).changes).toEqual([]);
  });
});
