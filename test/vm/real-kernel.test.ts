// What lab hosts cannot show, since they share this machine's kernel. The tests build on each other.
import { expect, it } from 'vitest';
import { need } from '../../src/model/fact.js';
import { testReachability } from '../../src/reachability/test-reachability.js';
import { firstAction } from '../support/actions.js';
import { engine, ipip, useMachines } from '../support/lab-machines.js';

const { session, look, onPeer, onHost, rebootHost } = useMachines();

it('reads every fact of a slow host, on cgroup v2', async () => {
  const { host, ids } = await look();
  expect(Object.values(host.facts).filter((fact) => 'unknown' in fact)).toEqual([]);
  expect(need(host.facts.system).cgroupVersion).toBe(2);
  expect(need(host.facts.kernel).modules).toEqual(expect.arrayContaining(['ip_vs', 'ipip', 'dummy']));
  expect(ids.filter((id) => /^(kernel|cgroup)-(?!driver)/.test(id))).toEqual([]);
});

it('mends swap, modules, sysctls, the clock and the cgroup driver, and they stay so through a reboot', async () => {
  await onPeer(`printf 'local stratum 10\\nallow\\n' >>/etc/chrony/chrony.conf
    printf 'version = 2\\n[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]\\nruntime_type = "io.containerd.runc.v2"\\noptions.SystemdCgroup = true\\n' >/etc/containerd/config.toml
    systemctl restart chrony containerd`);
  await onHost(`fallocate -l 32M /swapfile; chmod 600 /swapfile; mkswap -q /swapfile
    echo '/swapfile none swap sw 0 0' >>/etc/fstab; swapon -a
    echo 'net.ipv4.ip_forward = 0' >/etc/sysctl.d/zz-hardening.conf
    date -s '-1 hour'`);
  const faults = ['clock-skew', 'swap-on', 'forwarding-off', 'br-netfilter-off', 'cgroup-driver-mismatch'];
  const left = async () => (await look()).problems.filter(({ id }) => faults.includes(id));

  const { problems, ids, reference, apply } = await look();
  expect(need(reference.facts.timeSync)).toMatchObject({ synchronized: false, servesOwnClock: true });
  expect(ids).toEqual(expect.arrayContaining(faults));
  for (const { id, action } of problems) if (faults.includes(id)) await apply(action);

  expect(await left()).toEqual([]);
  await rebootHost();
  expect(await left()).toEqual([]);
  expect(await onHost('swapon --noheadings; sysctl -n net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables')).toBe(
    '1\n1\n',
  );
});

it("cleans an earlier node's IPVS services and tunl0, and leaves the operator's", async () => {
  await onHost(`modprobe -a ipip ip_vs
    ip link add kube-ipvs0 type dummy; ip address add 10.233.0.3/32 dev kube-ipvs0
    ipvsadm -A -u 10.233.0.3:53 -s rr; ipvsadm -a -u 10.233.0.3:53 -r 10.233.64.2:53 -m
    ipvsadm -A -t 198.51.100.1:80 -s rr; ipvsadm -a -t 198.51.100.1:80 -r 198.51.100.2:80 -m
    ipset create KUBE-CLUSTER-IP hash:ip,port; ipset create mine hash:ip
    ip link set tunl0 up; ip address add 10.233.67.0/32 dev tunl0; ip address add 198.51.100.7/32 dev tunl0
    ip route add 10.233.64.0/24 via 192.0.2.12 dev tunl0 proto bird onlink
    mkdir -p /var/lib/calico; echo old >/var/lib/calico/nodename`);
  const stale = ({ problems }) => problems.filter(({ id }) => id.startsWith('stale-'));

  const before = await look();
  await before.apply(firstAction(stale(before)));

  expect(stale(await look())).toEqual([]);
  const state = await onHost('ipvsadm -S -n; ipset list -n; ip -br address; ip route');
  expect(state).not.toMatch(/10\.233|kube-ipvs0|KUBE/);
  expect(state).toMatch(/-A -t 198.51.100.1:80[^]*\nmine\n[^]*tunl0.*198.51.100.7/);
  expect(await onHost('cat /var/lib/nodejoin/backup/*/ipvs.txt')).toContain('10.233.0.3:53');
});

it('tests the IPIP path between two hosts that have the tunnel, and names the blocked direction', async () => {
  await onPeer('modprobe ipip; ip link set tunl0 up; systemd-run --quiet socat TCP-LISTEN:6443,fork PIPE');
  const { host } = await look();
  const cluster = { ...session.cluster, cni: { ...session.cluster.cni, transports: [ipip] } };
  const overlay = async () => {
    const { problems, skipped } = (await testReachability({ ...session, cluster }, [host], engine)).get('host-d');
    return [...problems, ...skipped].filter(({ id }) => id === 'overlay-blocked');
  };
  expect(await overlay()).toEqual([]);

  await onPeer('iptables -A INPUT -p 4 -j DROP');
  expect(await overlay()).toMatchObject([
    { severity: 'error', summary: 'IPIP (IP protocol 4) is blocked from host-d to host-b.' },
  ]);
});
