// The real scripts, on a throwaway machine. Each guard is met with a plan that was made before the danger appeared.
import { describe, expect, it } from 'vitest';
import { clean, retireKubelet } from '../../../src/leftovers/clean.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { firstAction } from '../../support/actions.js';
import { candidate, clusterSnapshot } from '../../support/facts.js';
import { idle, leftoverFacts, standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const volume = '/var/lib/kubelet/pods/p/volumes/kubernetes.io~csi/my data';
const mountVolume = `mkdir -p /var/data '${volume}'; echo precious >/var/data/file; mount --bind /var/data '${volume}'`;
const files = (...names) => names.map((name) => `mkdir -p "$(dirname '${name}')"; echo old >'${name}'`).join('\n');
const oldKubelet = files(
  '/etc/kubernetes/kubelet.conf',
  '/var/lib/kubelet/pki/key.pem',
  '/var/lib/kubelet/pods/p/etc-hosts',
);

async function plan(host) {
  const facts = await leftoverFacts(host);
  return firstAction(judgeLeftovers(candidate('host-d', facts), clusterSnapshot()).problems)?.step.leftovers ?? [];
}

async function hostWith(script) {
  const host = await sandbox();
  await host.sh(script);
  return host;
}

describe.runIf(canSandbox('ip'))('clean', () => {
  it("moves a join's files to a private, dated backup, leaves the rest, and can run again", async () => {
    const kept = [
      '/etc/kubernetes/cloud.conf',
      '/var/lib/kubelet/notes',
      '/etc/cni/net.d/87-podman.conflist',
      '/var/lib/cni/networks/podman/10.88.0.2',
      '/var/lib/weave/packaged',
    ];
    const moved = [
      '/etc/cni/net.d/10-flannel.conflist',
      '/var/lib/cni/networks/cbr0/10.244.3.2',
      '/etc/systemd/system/kubelet.service',
      '/var/log/pods/a_$(b) c_d/0.log',
    ];
    const host = await hostWith(`
      mkdir -p /var/lib/kubelet /var/lib/dpkg/info; mount -t tmpfs disk /var/lib/kubelet
      echo /var/lib/weave >/var/lib/dpkg/info/weave.list
      ${oldKubelet}\n${files(...kept, ...moved)}
      ip link add eth0 type veth peer name other; ip link set other up; ip link set eth0 up; ip address add 192.0.2.14/24 dev eth0
      ip link add cni0 type bridge; ip address add 10.244.3.1/24 dev cni0; ip route add 10.233.66.0/24 via 192.0.2.12
      ${idle('kubelet')}`);
    const leftovers = await plan(host);

    const backup = await clean(host, leftovers, 'run1');

    expect(backup).toMatch(/^\/var\/lib\/nodejoin\/backup\/\d{4}-\d\d-\d\dT\d{6}Z-run1$/);
    expect(await host.sh(`stat -c %a ${backup}`)).toBe('700\n');
    expect(await host.sh(`cat ${backup}/links.txt ${backup}/routes.txt`)).toMatch(
      /10\.244\.3\.1\/24[^]*10\.233\.66\.0/,
    );
    for (const path of [...kept, ...moved.map((name) => `${backup}/files${name}`)])
      expect(await host.sh(`cat '${path}'`)).toBe('old\n');
    expect(await host.sh('cat /proc/[0-9]*/comm; ip route')).not.toMatch(/kubelet|10\.233/);
    expect(await host.sh('cat /run/systemctl.log')).toMatch(/disable kubelet[^]*daemon-reload/);
    expect(await plan(host)).toEqual([]);

    await host.sh('echo new >/etc/cni/net.d/10-flannel.conflist');
    expect(await clean(host, leftovers, 'run1')).toBe(backup);
    expect(await host.sh(`cat ${backup}/files/etc/cni/net.d/*`)).toBe('old\nnew\n');
  });

  it.each([
    ['etcd-data', files('/var/lib/etcd/member/snap/db')],
    ['etcd-data', `${files('/var/etcd/member/db')}; echo ETCD_DATA_DIR=/var/etcd >/etc/etcd.env`],
    ['control-plane-host', files('/etc/kubernetes/manifests/kube-apiserver.yaml')],
    ['foreign-cluster', idle('k3s-agent')],
    ['live-volume-mounts', mountVolume],
    ['live-volume-mounts', `mv /var/lib/kubelet /var/moved; ln -s /var/moved /var/lib/kubelet; ${mountVolume}`],
    [
      'live-volume-mounts',
      `echo 'KUBELET_EXTRA_ARGS=--root-dir=/var/k' >/etc/default/kubelet; mkdir -p /var/k/v; mount -t tmpfs v /var/k/v`,
    ],
  ])('refuses with %s before it changes anything (%#)', async (code, danger) => {
    const host = await hostWith(`${oldKubelet}; mkdir /etc/default`);
    const leftovers = await plan(host);
    await host.sh(danger);
    const everything = () => host.sh('find /etc /var /run ! -name nodejoin.lock | sort');
    const before = await everything();

    await expect(clean(host, leftovers, 'r')).rejects.toMatchObject({ code, outcome: 'blocked' });
    expect(await everything()).toBe(before);
  });

  it('sees that a folder is empty', async () => {
    expect(await plan(await hostWith('mkdir -p /var/lib/calico'))).toEqual([]);
    expect(await plan(await hostWith(files('/var/lib/calico/.hidden')))).toHaveLength(1);
  });

  it("unmounts a subPath of a ConfigMap, which is on the kubelet's own disk", async () => {
    const [source, target] = ['volumes/kubernetes.io~configmap/ca/ca.crt', 'volume-subpaths/ca/node/1'].map(
      (path) => `/var/lib/kubelet/pods/p/${path}`,
    );
    const host = await hostWith(`${oldKubelet}\n${files(source, target)}; mount --bind ${source} ${target}`);
    // This folder is a tmpfs only in the sandbox.
    await standIn(
      host,
      'awk',
      `for last; do :; done; [ "$last" = /proc/self/mountinfo ] || exec /usr/bin/awk "$@"; sed 's/ - tmpfs var / - ext4 disk /' "$last" | /usr/bin/awk "$1"`,
    );
    await clean(host, [{ kind: 'mount', path: target }, ...(await plan(host))], 'r');
    expect(await host.sh('cat /proc/self/mountinfo; ls /var/lib/kubelet || true')).not.toContain('pods');
  });

  it('removes a set that ipset cannot save', async () => {
    const host = await sandbox();
    await standIn(host, 'ipset', 'case $1 in save) exit 1 ;; list) cat /run/sets ;; destroy) : >/run/sets ;; esac');
    await host.sh('echo cali40all-hosts-net >/run/sets');
    await clean(host, [{ kind: 'ipset', name: 'cali40all-hosts-net' }], 'r');
    expect(await host.sh('cat /run/sets')).toBe('');
  });

  it('finishes, with nothing lost, however often it is killed', async () => {
    const host = await hostWith(`${oldKubelet}\n${files('/run/flannel/subnet.env')}; ip link add cni0 type bridge`);
    // Once when a file has reached the backup, and then each time that one has left its place.
    const killIfLeft = `/bin/mv "$@"; [ -e /run/once ] && [ "$1" = -fT ] || { : >/run/once; kill -9 $PPID; }`;
    await standIn(host, 'mv', killIfLeft);
    await standIn(host, 'rm', '/bin/rm "$@"; [ "$2" != --one-file-system ] || kill -9 $PPID');
    let runs = 0;
    for (let leftovers = await plan(host); leftovers.length > 0; leftovers = await plan(host)) {
      await expect(clean(host, leftovers, `run${++runs}`)).rejects.toMatchObject({ code: 'clean-failed' });
    }
    expect(runs).toBe(5);
    expect(await host.sh('grep -rh ^old$ /var/lib/nodejoin')).toBe('old\n'.repeat(5));
  });

  it('refuses a volume that the kubelet mounts as it stops', async () => {
    const host = await hostWith(`${oldKubelet}; ip link add cni0 type bridge`);
    await host.sh(`cat >/run/bin/systemctl <<'END'\n#!/bin/sh\n[ "$1" = stop ] || exit 0\n${mountVolume}\nEND`);
    await expect(clean(host, await plan(host), 'r')).rejects.toMatchObject({ code: 'live-volume-mounts' });
    expect(await host.sh(`cat '${volume}/file'; ip link`)).toMatch(/precious[^]*cni0/);
  });

  it('refuses a host that has joined since it was observed', async () => {
    const host = await hostWith('ip link add cni0 type bridge');
    const leftovers = await plan(host);
    await host.sh(oldKubelet);
    await expect(clean(host, leftovers, 'r')).rejects.toMatchObject({ code: 'stale-kubelet-state' });
    expect(await host.sh('ip link')).toContain('cni0');
  });

  it('never moves through a mount elsewhere', async () => {
    const host = await hostWith(files('/run/calico/inner/x', '/var/data/file'));
    const leftovers = await plan(host);
    await host.sh('mount --bind /var/data /run/calico/inner');
    await expect(clean(host, leftovers, 'r')).rejects.toMatchObject({ code: 'live-volume-mounts' });
    expect(await host.sh('cat /var/data/file')).toBe('old\n');
  });

  it('moves a link, not what it points to', async () => {
    const host = await hostWith(`${files('/var/data/file')}; ln -s /var/data /run/flannel`);
    await clean(host, await plan(host), 'r');
    expect(await host.sh('cat /var/data/file; ls /run')).toMatch(/^old\n(?![^]*flannel)/);
  });

  it("unmounts a pod's token", async () => {
    const token = '/var/lib/kubelet/pods/p/volumes/kubernetes.io~secret/token';
    const host = await hostWith(`mkdir -p ${token}; mount -t tmpfs a ${token}; mount -t tmpfs b ${token}`);
    await clean(host, [{ component: 'kubelet', kind: 'mount', path: token }], 'r');
    expect(await host.sh('cat /proc/mounts')).not.toContain(token);
  });

  it('keeps a link that has come to carry the default route', async () => {
    const host = await hostWith('ip link add cni0 type bridge; ip link set cni0 up');
    const leftovers = await plan(host);
    await host.sh('ip route add default dev cni0');
    await expect(clean(host, leftovers, 'r')).rejects.toThrow('carries the default route');
  });

  it('stops rather than fill the disk with a backup', async () => {
    const host = await hostWith(
      `mkdir /var/lib/nodejoin /run/flannel; mount -t tmpfs -o size=1m small /var/lib/nodejoin; head -c 900000 /dev/zero >/run/flannel/big`,
    );
    await expect(clean(host, await plan(host), 'r')).rejects.toThrow(/has only \d+ KiB free/);
    expect(await host.sh('wc -c </run/flannel/big')).toBe('900000\n');
  });

  it('rejects a name that would be cut short', async () => {
    const leftovers = [{ component: 'kubelet', kind: 'path', path: '/var/log/pods/\tx' }];
    await expect(clean(await sandbox(), leftovers, 'r')).rejects.toThrow('holds a tab');
  });
});

describe.runIf(canSandbox())('retireKubelet', () => {
  it('takes the credentials although a volume is mounted', async () => {
    const host = await hostWith(`${oldKubelet}\n${mountVolume}\n${idle('kubelet')}`);
    await host.sh(files('/var/lib/kubelet/pki/kubelet.key'));
    await retireKubelet(host, 'r');
    expect(await host.sh(`find /var/lib/nodejoin -type f -name 'kubelet*'; cat '${volume}/file'`)).toBe('precious\n');
    expect(await host.sh('ls /etc/kubernetes /var/lib/kubelet; cat /proc/[0-9]*/comm')).not.toMatch(
      /^(kubelet(\.conf)?|pki)$/m,
    );
  });

  it('refuses a control-plane host', async () => {
    const host = await hostWith(files('/etc/kubernetes/manifests/etcd.yaml'));
    await expect(retireKubelet(host, 'r')).rejects.toMatchObject({ code: 'control-plane-host' });
  });
});
