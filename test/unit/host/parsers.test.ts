import { expect, test } from 'vitest';
import { managersSection, proxiesSection } from '../../../src/host/facts/environment.js';
import { firewallSection, listenersSection, networkSection } from '../../../src/host/facts/network.js';
import { runtimeSection } from '../../../src/host/facts/runtime.js';
import { disksSection, mountsSection, swapSection } from '../../../src/host/facts/storage.js';
import { packagesSection, systemSection, unitsSection } from '../../../src/host/facts/system.js';
import { timeSyncSection } from '../../../src/host/facts/time-sync.js';
import { imageName } from '../../../src/util/images.js';
import { centos7, openEuler, rocky, ubuntu } from './systems.js';

test('system', () => {
  expect([centos7, ubuntu, rocky, openEuler].map(({ system }) => systemSection.parse(system))).toMatchObject([
    {
      osId: 'centos',
      arch: 'amd64',
      packageManager: 'yum',
      selinux: 'enforcing',
      cgroupVersion: 1,
      cpus: 4,
      memoryBytes: 8008932 * 1024,
    },
    { osId: 'ubuntu', packageManager: 'apt', selinux: 'disabled', cgroupVersion: 2, productUuid: null },
    { osName: 'Rocky Linux 9.4 (Blue Onyx)', packageManager: 'dnf', selinux: 'permissive' },
    { osId: 'openeuler', arch: 'arm64', kernel: '5.10.0-182.0.0.95.oe2203sp3.aarch64' },
  ]);
});

test('links and routes', () => {
  expect(networkSection.parse(centos7.network)).toMatchObject({
    links: [
      { name: 'lo', kind: null, mac: null },
      {
        name: 'eth0',
        kind: null,
        mtu: 1500,
        up: true,
        mac: '52:54:00:aa:bb:0e',
        addresses: ['192.0.2.14/24', '192.0.2.114/24'],
      },
      { name: 'tunl0', kind: 'ipip', addresses: ['10.233.96.0/32'] },
      { name: 'kube-ipvs0', kind: 'dummy', up: false },
    ],
    routes: [
      { destination: 'default', gateway: '192.0.2.1', device: 'eth0', protocol: null },
      { destination: '10.233.90.0/24', device: 'tunl0', protocol: 'bird', type: 'unicast' },
      { destination: '10.233.96.0/24', type: 'blackhole', device: null },
      { destination: '10.233.96.7/32' },
      { destination: '::/96', family: 6, type: 'unreachable' },
    ],
  });
  expect(networkSection.parse(ubuntu.network).links).toMatchObject([
    { name: 'ens3', kind: null, mtu: 1450, addresses: ['192.0.2.14/24', 'fe80::1/64'] },
    { name: 'veth1a2b', kind: 'veth', master: 'cni0' },
    { name: 'tun0', kind: 'tun', addresses: ['10.8.0.6/32'] },
  ]);
  expect(networkSection.parse(rocky.network)).toMatchObject({
    links: [
      { name: 'eno1', kind: null, master: 'bond0' },
      { name: 'bond0.20', kind: 'vlan', mtu: 9000 },
    ],
    routes: [{ destination: 'default', device: 'bond0.20' }],
  });
});

test('listeners, from an old and a new ss', () => {
  expect([centos7, ubuntu].flatMap(({ listeners }) => listenersSection.parse(listeners).map(Object.values))).toEqual([
    ['udp', '*', 8472, null],
    ['tcp', '*', 10250, 'kubelet'],
    ['tcp', '::1', 25, 'master'],
    ['udp', '127.0.0.53', 53, 'systemd-resolve'],
    ['tcp', '*', 22, 'sshd'],
  ]);
});

test('time sync', () => {
  expect([centos7, ubuntu, rocky, openEuler].map(({ timeSync }) => timeSyncSection.parse(timeSync))).toMatchObject([
    { daemon: 'ntpd', synchronized: true, sources: [{ address: 'time1.cloud.test' }] },
    { daemon: 'timesyncd', synchronized: false, sources: [{ address: 'a.test' }, { address: 'b.test' }] },
    { daemon: 'chrony', synchronized: true, sources: [{ kind: 'pool', address: 'pool.test' }] },
    { daemon: 'chrony', synchronized: false, sources: [] },
  ]);
});

test('runtimes', () => {
  expect([centos7, ubuntu, rocky, openEuler].map(({ runtime }) => runtimeSection.parse(runtime))).toMatchObject([
    {
      docker: {
        version: '19.03.8',
        ownedBy: 'docker-ce',
        cgroupDriver: 'cgroupfs',
        dataRoot: '/data/docker',
        operatorData: ['container mysql', 'volume db'],
        mirrors: ['https://mirror.test/'],
        customRegistries: ['harbor.test:5000'],
      },
      containerd: { version: '1.2.13', criEnabled: false, dataRoot: '/var/lib/containerd', operatorData: [] },
    },
    {
      docker: null,
      containerd: {
        version: '1.7.12',
        ownedBy: 'containerd',
        criEnabled: true,
        cgroupDriver: 'cgroupfs',
        socket: '/run/containerd/containerd.sock',
        operatorData: ['container default/web'],
        mirrors: ['https://mirror.test'],
        customRegistries: ['harbor.test'],
      },
    },
    {
      containerd: {
        version: '2.0.4',
        ownedBy: null,
        running: false,
        operatorData: null,
        cgroupDriver: 'systemd',
        dataRoot: '/data/containerd',
        sandboxImage: 'registry.k8s.io/pause:3.10',
        mirrors: ['https://mirror.test'],
      },
    },
    { docker: { version: '18.09.0', running: false, cgroupDriver: 'systemd', operatorData: [] }, containerd: null },
  ]);
});

test('a Docker that runs but does not answer is not taken for an empty one', () => {
  expect(() =>
    runtimeSection.parse('@@ docker path\n/usr/bin/dockerd\n@@ docker info\n{"ServerErrors":["x"]}\n'),
  ).toThrow(/does not answer/);
});

test('firewall', () => {
  expect(firewallSection.parse(centos7.firewall)).toMatchObject({
    backend: 'legacy',
    rulesets: [{ command: 'iptables', family: 4 }],
    nftables: null,
  });
  expect(firewallSection.parse(ubuntu.firewall)).toMatchObject({
    backend: 'nft',
    rulesets: [{ command: 'iptables-nft' }],
    nftables: '',
  });
});

test('swap', () => {
  expect([centos7, ubuntu, rocky].map(({ swap }) => swapSection.parse(swap))).toEqual([
    { active: ['/dev/dm-1'], fstab: ['/dev/mapper/centos-swap'], units: [] },
    { active: [], fstab: [], units: [] },
    { active: ['/dev/zram0'], fstab: [], units: ['dev-zram0.swap'] },
  ]);
});

test('mounts keep odd names, and output that is cut short is no list of mounts', () => {
  const line = '90 25 8:1 /srv/a\\040b /var/lib/kubelet/x\\011y rw shared:1 master:2 - xfs /dev/sda1 rw\n';
  expect(mountsSection.parse(line)).toEqual([
    { target: '/var/lib/kubelet/x\ty', root: '/srv/a b', type: 'xfs', source: '/dev/sda1' },
  ]);
  for (const output of ['', '90 25 8:1 / /var']) expect(() => mountsSection.parse(output)).toThrow();
});

test('a disk with no fixed number of inodes', () => {
  expect(
    disksSection.parse('@@ /var/lib/kubelet\n1B-blocks Avail Inodes IFree Mounted on\n 1000 400 - - /my disk\n'),
  ).toEqual([
    { path: '/var/lib/kubelet', mount: '/my disk', totalBytes: 1000, freeBytes: 400, totalInodes: 0, freeInodes: 0 },
  ]);
});

test('units are unknown when systemctl tells of too few', () => {
  const output = '@@ asked\nkubelet.service ufw.service\n@@ states\nLoadState=loaded\nActiveState=active\n';
  expect(() => unitsSection.parse(output)).toThrow(/1 of 2/);
  expect(unitsSection.parse(`${output}\nLoadState=loaded\nUnitFileState=enabled\n`)).toMatchObject({
    kubelet: { loaded: true, active: true, enabled: false },
    docker: { loaded: false, active: false, enabled: false },
    ufw: { loaded: true, active: false, enabled: true },
  });
});

test('packages that are only half there do not count', () => {
  expect(packagesSection.parse('ii mawk awk (= 1), x-awk\nrc socat \niU chrony \nhi curl \n')).toEqual([
    'mawk',
    'awk',
    'x-awk',
    'curl',
  ]);
});

test("a proxy's password never enters the facts", () => {
  const output =
    '@@ /etc/environment\nexport https_proxy="http://me:p@ss@proxy.test:3128"\nno_proxy="a, .b"\n@@ docker.service\nHTTP_PROXY=http://p\n';
  expect(proxiesSection.parse(output)).toEqual([
    { source: '/etc/environment', url: 'http://proxy.test:3128', noProxy: ['a', '.b'] },
  ]);
});

test.each([
  [
    '/etc/cloud/cloud.cfg:manage_etc_hosts: true\n@@ modules\ncloud_init_modules:\n - update_etc_hosts',
    '/etc/cloud/cloud.cfg',
  ],
  ['/etc/cloud/cloud.cfg:manage_etc_hosts: true\n@@ modules\ncloud_init_modules:', null],
  [
    '/etc/cloud/cloud.cfg:manage_etc_hosts: true\n/etc/cloud/cloud.cfg.d/9.cfg:manage_etc_hosts: localhost\n@@ modules',
    null,
  ],
])('cloud-init: %j', (text, file) => {
  expect(managersSection.parse(`@@ cloud-init\n${text}\n`).cloudInitHosts).toBe(file);
});

test.each([
  ['haproxy', 'docker.io', 'docker.io/library/haproxy:latest', 'haproxy:latest'],
  ['calico/node:v3', 'docker.io', 'docker.io/calico/node:v3', 'calico/node:v3'],
  ['hub.test:5000/pause:3.2', 'hub.test:5000', 'hub.test:5000/pause:3.2', 'hub.test:5000/pause:3.2'],
  ['quay.io/a/b:1@sha256:ab', 'quay.io', 'quay.io/a/b@sha256:ab', 'quay.io/a/b@sha256:ab'],
])('the image %s', (image, registry, full, short) => {
  expect(imageName(image)).toEqual({ registry, full, short });
});

test.each([
  ['C0000201 (192.0.2.1)', 'allow', { synchronized: true }],
  ['7F7F0101 ()', '', { synchronized: false }],
  ['7F7F0101 ()', 'allow', { synchronized: false, servesOwnClock: true }],
])('chrony that follows %s, with "%s", is %j', (reference, serves, expected) => {
  const output = `@@ daemon\nchrony\n@@ status\nReference ID    : ${reference}\nLeap status     : Normal\n@@ serves\n${serves}\n`;
  expect(timeSyncSection.parse(output)).toEqual({ daemon: 'chrony', sources: [], ...expected });
});
