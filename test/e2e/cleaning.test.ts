import { afterAll, describe, expect, it } from 'vitest';
import { exec, fault, images, kubectl, lab, nodejoin, profile, reset, sh } from '../lab/harness.js';

const everyFlag = ['etcd-data', 'live-volume-mounts', 'node-name-taken', 'stale-kubelet-state'].flatMap((id) => [
  '--skip',
  id,
  '--fix',
  id,
]);

async function clean(name: string, ...flags: string[]) {
  const { code, report } = await nodejoin('clean', name, '--yes', '--json', ...flags);
  const [host] = report.hosts;
  return { code, ...host, ids: host.findings.map(({ id }) => id).sort() };
}

/** Links, routes, rules, sets and CNI files, without what changes by itself. */
const networkOf = (name: string) =>
  sh(
    name,
    String.raw`ip -o link | cut -d ' ' -f 2 | cut -d @ -f 1; ip -o -4 address | cut -d ' ' -f 2-7; ip route; ip rule
    for tool in ip{,6}tables-{legacy,nft}; do $tool-save | grep -E '^-A|^:.* (-|DROP) ' | sed 's/ \[.*//' || true; done
    ipset list -n 2>/dev/null || true
    find /etc/cni /var/lib/cni -type f 2>/dev/null | sort || true`,
  );

// Bridges stand in for the kinds of link that the lab's kernel lacks.
const helpers = String.raw`
  link() { ip link add "$1" up type bridge; [[ -z $2 ]] || ip address add "$2" dev "$1"; }
  put() { mkdir -p "$(dirname "$1")"; echo "$2" >"$1"; }
  network() { put "/etc/cni/net.d/$1" "{\"cniVersion\":\"0.3.1\",\"name\":\"$2\",\"plugins\":[{\"type\":\"$3\"}]}"; }
  chain() { $1 -t $2 -N $4; $1 -t $2 -A $4 -j RETURN; $1 -t $2 -A $3 -m comment --comment "$5" -j $4; }
  set +u`;

const operatorsOwn = String.raw`${helpers}
  apt-get update -qq; apt-get --yes -qq install ipset
  iptables -A INPUT -p tcp --dport 2222 -m comment --comment 'not "KUBE-SERVICES"' -j ACCEPT
  iptables -P FORWARD DROP
  ipset create blocklist hash:ip
  network 87-podman-bridge.conflist podman bridge
  put /var/lib/cni/networks/podman/10.88.0.2 lease
  link cni-podman0 10.88.0.1/16
  chain iptables nat POSTROUTING CNI-0123456789abcdef01234567 'name: "podman" id: "1"'
  link lxcbr0
  link tunl0 198.51.100.7/32`;

const leftovers = String.raw`${helpers}
  network 10-flannel.conflist cbr0 flannel; link cni0 10.244.3.1/24; put /var/lib/cni/networks/cbr0/10.244.3.2 lease
  ip link add flannel.1 type vxlan id 1 dstport 8472; ip route add 10.233.99.0/24 via 192.0.2.12
  chain iptables filter FORWARD FLANNEL-FWD 'flanneld forward'
  chain iptables nat POSTROUTING CNI-76543210fedcba9876543210 'name: "cbr0" id: "2"'

  network 10-calico.conflist k8s-pod-network calico; put /var/lib/calico/nodename template
  ip link add cali0123456789a type veth peer name cali0123456789b; ip address add 10.233.100.0/32 dev tunl0
  ip route add blackhole 10.233.100.0/24 proto bird; ip route add 10.233.101.0/24 via 192.0.2.13 dev tunl0 onlink proto bird
  ipset create cali40all-hosts-net hash:net; chain iptables raw PREROUTING cali-PREROUTING cali:6gwbT8clXdHdC1b1
  iptables -t raw -A cali-PREROUTING -m set --match-set cali40all-hosts-net src -j RETURN
  iptables -A FORWARD -m comment --comment cali:S93hcgKJrXEqnTfs -m mark --mark 0x10000/0x10000 -j ACCEPT

  network 05-cilium.conflist cilium cilium-cni; ip link add cilium_host type veth peer name cilium_net
  ip rule add fwmark 0x200/0xf00 lookup 2004; chain iptables-nft filter INPUT CILIUM_INPUT cilium-feeder

  network 01-kube-ovn.conflist kube-ovn kube-ovn; link ovn0 100.64.0.3/16; put /etc/origin/ovn/db old
  ipset create ovn40subnets hash:net; iptables -A INPUT -m set --match-set ovn40subnets src -j ACCEPT

  network 10-weave.conflist weave weave-net; link weave 10.32.0.1/12; ipset create 'weave-;rGqyMIl1$(x)|*' hash:ip
  chain iptables nat POSTROUTING WEAVE weave

  link kube-ipvs0 10.233.0.3/32; chain iptables nat OUTPUT KUBE-SERVICES portals; chain ip6tables filter INPUT KUBE-FIREWALL x
  nft add table ip kube-proxy; link nodelocaldns 169.254.25.10/32
  iptables -t raw -A OUTPUT -d 169.254.25.10 -p udp --dport 53 -j NOTRACK; iptables -A INPUT -d 169.254.25.10 -p udp --dport 53 -j ACCEPT`;

const container =
  profile === 'legacy'
    ? {
        start: `docker run -d --name mine -p 8080:80 ${images.busybox} sh -c 'echo hello >/tmp/index.html; exec httpd -f -h /tmp'`,
        pid: `docker inspect -f '{{.State.Pid}}' mine`,
        all: `docker ps -a --format '{{.Names}}'`,
      }
    : {
        start: `ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d ${images.busybox}; ctr -n k8s.io run -d --null-io ${images.busybox} mine sleep 9999`,
        pid: `ctr -n k8s.io tasks list | grep 'mine.*RUNNING' | tr -s ' '`,
        all: 'ctr -n k8s.io containers list -q',
      };

afterAll(() => reset('host-d', 'host-e'));

describe('clean', () => {
  it("removes each CNI's leftovers and none of the operator's", async () => {
    await sh('host-e', operatorsOwn);
    const before = await networkOf('host-e');
    await sh('host-e', leftovers);

    const result = await clean('host-e');

    expect(result).toMatchObject({ code: 0, state: 'fresh', actions: [{ id: 'clean-leftovers', status: 'done' }] });
    expect(result.ids).toEqual([
      'stale-bridge',
      'stale-calico-identity',
      'stale-cilium-datapath',
      'stale-cni-conf',
      'stale-ipam',
      'stale-proxy-rules',
    ]);
    expect(await networkOf('host-e')).toBe(before);
    expect(await sh('host-e', 'nft list tables')).not.toContain('kube-proxy');
    const saved = await sh(
      'host-e',
      'cd /var/lib/nodejoin/backup/*; cat files/var/lib/calico/nodename iptables-legacy.rules ipsets.txt',
    );
    expect(saved).toMatch(/template[^]*KUBE-SERVICES[^]*cali40all-hosts-net/);
    expect(await clean('host-e')).toMatchObject({ code: 0, findings: [], actions: [] });
  });

  it('refuses a host with etcd data, whatever the flags', async () => {
    await sh('host-e', 'mkdir -p /var/lib/etcd/member; ip link add cni0 type bridge');
    expect(await clean('host-e', ...everyFlag)).toMatchObject({
      code: 3,
      state: 'foreign',
      ids: ['etcd-data'],
      actions: [],
    });
    expect((await exec('host-e', ['ip', 'link', 'show', 'cni0'])).code).toBe(0);
  });

  it.each(['host-a', 'host-b'])('refuses the live member %s, whatever the flags', async (name) => {
    expect(await clean(name, ...everyFlag)).toMatchObject({ code: 3, state: 'member', actions: [] });
    expect(await sh(name, 'systemctl is-active kubelet; ls /sys/class/net')).toMatch(/^active[^]*flannel\.1/);
  });

  it("stops an abandoned kubelet and its pods once no volume is mounted, and leaves the operator's container", async () => {
    await lab('join', 'host-d');
    await kubectl(
      'run',
      'orphan',
      `--image=${images.pause}`,
      '--overrides={"apiVersion":"v1","spec":{"nodeName":"host-d"}}',
    );
    await kubectl('wait', 'pod/orphan', '--for=condition=Ready', '--timeout=90s');
    await kubectl('delete', 'node', 'host-d');
    await sh('host-d', container.start);
    const pid = await sh('host-d', container.pid);
    await fault('live-volume-mounts', 'host-d');
    const volume = '/var/lib/kubelet/pods/0b5e55ed-*/volumes/*/data/mount';

    const refused = await clean('host-d', ...everyFlag);

    expect(refused).toMatchObject({ code: 3, state: 'abandoned', actions: [] });
    expect(refused.ids).toContain('live-volume-mounts');
    expect(await sh('host-d', `cat ${volume}/data.txt`)).toContain('The only copy');

    await sh('host-d', `umount ${volume}`);
    expect(await clean('host-d')).toMatchObject({ code: 0, actions: [{ status: 'done' }] });

    expect(await sh('host-d', 'cat /srv/volume/data.txt')).toContain('The only copy');
    expect(await sh('host-d', container.pid)).toBe(pid);
    expect(await sh('host-d', container.all)).toBe('mine\n');
    const secrets =
      "grep -rlE 'PRIVATE KEY|client-key|token:' /var/lib/nodejoin /var/lib/kubelet /etc/kubernetes || true";
    expect(await sh('host-d', secrets)).toBe('');
    expect(await sh('host-d', 'systemctl show -p LoadState kubelet')).toBe('LoadState=not-found\n');
    expect(await networkOf('host-d')).not.toMatch(/KUBE|cni0|cbr0|flannel|nodelocaldns/i);
    expect(await sh('host-d', 'cat /proc/mounts')).not.toMatch(/netns\/cni-|kubelet\/pods/);
    expect(await kubectl('get', 'nodes', '-o', 'name')).not.toContain('host-d');
    if (profile === 'legacy') expect(await sh('host-b', 'curl -sS -m 5 http://192.0.2.14:8080/')).toBe('hello\n');
  });
});
