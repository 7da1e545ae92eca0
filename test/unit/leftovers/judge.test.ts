import { describe, expect, it } from 'vitest';
import { leftoversSection } from '../../../src/leftovers/facts.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { firstAction } from '../../support/actions.js';
import { candidate, clusterSnapshot, link, route } from '../../support/facts.js';
import { joined, mount, paths } from './hosts.js';

const judge = (facts, state = 'fresh', cluster = clusterSnapshot()) =>
  judgeLeftovers(candidate('host-d', facts, { state }), cluster);
const ids = (facts, ...rest) =>
  judge(facts, ...rest)
    .problems.map(({ id }) => id)
    .sort();
const action = (facts) => firstAction(judge(facts).problems);
const items = (facts) => action(facts)?.items ?? [];

const virtual = (name, kind, ...addresses) => link(name, { kind, addresses });
const bridge = virtual('cni0', 'bridge', '10.244.3.1/24');
const network = (links, routes = []) => ({ network: { links, routes } });
const rules = (text) => ({ firewall: { rulesets: [{ backend: 'legacy', family: 4, command: 'iptables', text }] } });
const config = (file, ...plugins) => ({
  cniConfigs: [{ file, network: null, plugins }],
  leftovers: { paths: paths(`/etc/cni/net.d/${file}`) },
});
const pod = '/var/lib/kubelet/pods/7f3a';

describe('what is found', () => {
  it('finds nothing on a new host', () => {
    expect(judge({})).toEqual({ problems: [], skipped: [] });
  });

  it.each([
    ['stale-bridge', network([bridge])],
    ['stale-bridge', network([virtual('vxlan.calico', 'vxlan')])],
    ['stale-bridge', network([virtual('weave', 'bridge', '10.32.0.1/12')])],
    ['stale-cni-conf', config('10-calico.conflist', 'calico')],
    ['stale-cni-conf', config('99-renamed.conf', 'weave-net')],
    ['stale-ipam', { leftovers: { paths: paths('/var/lib/cni/networks/cbr0') } }],
    ['stale-kubelet-state', { membership: joined(404) }],
    ['stale-kubelet-state', { leftovers: { containers: [{ runtime: 'docker', name: 'k8s_POD_web' }] } }],
    ['stale-cilium-datapath', network([virtual('cilium_host', 'veth')])],
    ['stale-proxy-rules', rules('*nat\n:KUBE-SERVICES - [0:0]\nCOMMIT')],
    ['stale-proxy-rules', { firewall: { nftables: 'table ip kube-proxy {\n}\ntable inet mine {\n}' } }],
    ['stale-proxy-rules', network([virtual('nodelocaldns', 'dummy', '169.254.25.10/32')])],
    ['stale-calico-identity', { leftovers: { paths: paths('/var/lib/calico'), storedNames: {} } }],
  ])('reports %s (%#)', (id, facts) => {
    expect(ids(facts)).toEqual([id]);
    expect(items(facts)).toHaveLength(1);
  });

  it('takes an empty folder, which kk makes on every host, for nothing', () => {
    expect(ids({ leftovers: { paths: [{ ...paths('/var/lib/calico')[0], isEmpty: true }] } })).toEqual([]);
  });

  it.each([
    ['error', 'log-shipper'],
    ['warning', 'kube-multus-ds'],
  ])("gives an %s for Multus's file where the cluster runs %s", (severity, name) => {
    const cluster = clusterSnapshot({ daemonSets: [{ ...clusterSnapshot().daemonSets[0], name }] });
    const cniConfigs = [{ file: '00-multus.conf', network: null, plugins: ['multus'] }];
    expect(judge({ cniConfigs }, 'fresh', cluster).problems).toMatchObject([{ id: 'stale-cni-conf', severity }]);
  });

  it('says that it cannot know what an unknown CNI leaves', () => {
    const cluster = clusterSnapshot({ cni: { ...clusterSnapshot().cni, name: 'unknown' } });
    expect(judge({}, 'fresh', cluster).skipped).toMatchObject([{ id: 'stale-bridge' }]);
  });

  it.each([
    [`${pod}/volumes/kubernetes.io~configmap/ca/bundle.crt`, false],
    [`${pod}/volumes/kubernetes.io~csi/data/mount/db`, true],
    ['/db', true],
  ])('a subPath of %s blocks the cleaning: %s', (root, blocks) => {
    const mounts = [{ ...mount(`${pod}/volume-subpaths/v/app/1`, 'ext4'), root }];
    expect(ids({ mounts, membership: joined(404) }).includes('live-volume-mounts')).toBe(blocks);
  });

  it('gives each finding its own part of one action', () => {
    const { problems } = judge({ ...network([bridge]), ...config('10-flannel.conflist', 'flannel') });
    expect(problems).toHaveLength(2);
    expect(problems.map(({ action }) => action.items.length)).toEqual([1, 1]);
    expect(firstAction(problems)).toMatchObject({
      id: 'clean-leftovers',
      items: ['link cni0 (10.244.3.1/24)', '/etc/cni/net.d/10-flannel.conflist'],
    });
  });

  it("takes Calico's IPIP address and routes, of an earlier range too, and leaves the tunnel and the operator's", () => {
    const calico = network(
      [virtual('tunl0', 'ipip', '172.20.5.0/32', '198.51.100.7/32'), virtual('cali0123456789a', 'veth')],
      [
        route('172.20.5.0/24', { type: 'blackhole', device: null, protocol: 'bird' }),
        route('172.20.6.0/24', { device: 'tunl0', gateway: '192.0.2.12', protocol: 'bird' }),
        route('10.233.70.0/24', { gateway: '192.0.2.13', protocol: 'bird' }),
        route('203.0.113.0/24', { type: 'blackhole', device: null, protocol: 'bird' }),
        route('10.233.71.0/24', { gateway: '192.0.2.13', protocol: 'static' }),
      ],
    );
    const links = ['link cali0123456789a', 'address 172.20.5.0/32 on tunl0'];
    expect(items(calico)).toEqual([
      ...links,
      'route blackhole 172.20.5.0/24 proto bird',
      'route 172.20.6.0/24 via 192.0.2.12 dev tunl0 proto bird',
      'route 10.233.70.0/24 via 192.0.2.13 dev eth0 proto bird',
    ]);
    expect(items({ ...calico, leftovers: { hostDaemons: ['bird'] } })).toEqual(links);
  });

  it('takes host-gw routes only beside a trace of flannel, and never the route to the whole range', () => {
    const routes = ['10.233.66.0/24', '10.233.64.0/18'].map((range) => route(range, { gateway: '192.0.2.12' }));
    expect(items(network([], routes))).toEqual([]);
    expect(items(network([bridge], routes)).slice(1)).toEqual([
      'route 10.233.66.0/24 via 192.0.2.12 dev eth0 proto boot',
    ]);
  });

  it("takes kube-proxy's IPVS entries and not keepalived's", () => {
    const { virtualServers } = leftoversSection.parse(
      [
        '-A -t 10.96.0.1:443 -s rr',
        '-a -t 10.96.0.1:443 -r 192.0.2.11:6443 -m -w 1',
        '-A -u [fd00::a]:53 -s rr',
        '-A -t 192.0.2.14:30080 -s rr',
        '-a -t 192.0.2.14:30080 -r 10.233.65.4:80 -m -w 1',
        '-A -t 192.0.2.200:80 -s wlc',
        '-a -t 192.0.2.200:80 -r 192.0.2.31:80 -g -w 1',
      ]
        .map((line) => `ipvs ${line}\n`)
        .join(''),
    );
    const dummy = virtual('kube-ipvs0', 'dummy', '10.96.0.1/32', 'fd00::a/128');
    expect(
      items({ ...network([dummy]), leftovers: { virtualServers } }).filter((item) => item.startsWith('IPVS')),
    ).toEqual(['IPVS tcp service 10.96.0.1:443', 'IPVS udp service [fd00::a]:53', 'IPVS tcp service 192.0.2.14:30080']);
  });

  it("takes Open vSwitch's names only from Kube-OVN", () => {
    const shared = { leftovers: { paths: paths('/run/openvswitch') } };
    const [geneve, ovn] = [virtual('genev_sys_6081', 'geneve'), virtual('ovn0', 'openvswitch', '100.64.0.3/16')];
    expect(items({ ...shared, ...network([geneve]) })).toEqual([]);
    expect(items({ ...shared, ...network([geneve, ovn]) })).toEqual([
      'link genev_sys_6081',
      'address 100.64.0.3/16 on ovn0',
      '/run/openvswitch',
    ]);
    expect(
      items({ leftovers: { ...shared.leftovers, hostDaemons: ['ovs-vswitchd'] }, ...network([geneve, ovn]) }),
    ).toEqual(['address 100.64.0.3/16 on ovn0']);
  });

  it("tells a cluster's CNI chains from podman's, and a jump from a comment", () => {
    const dump = String.raw`*nat
:POSTROUTING ACCEPT [0:0]
:CNI-HOSTPORT-DNAT - [0:0]
:CNI-DN-aa11 - [0:0]
:CNI-DN-bb22 - [0:0]
:KUBE-POSTROUTING - [0:0]
-A POSTROUTING -j KUBE-POSTROUTING
-A POSTROUTING -m comment --comment "not -j KUBE-POSTROUTING at all" -j ACCEPT
-A CNI-HOSTPORT-DNAT -m comment --comment "dnat name: \"cbr0\" id: \"1\"" -j CNI-DN-aa11
-A CNI-HOSTPORT-DNAT -m comment --comment "dnat name: \"podman\" id: \"2\"" -j CNI-DN-bb22
COMMIT`;
    expect(action(rules(dump)).step.leftovers).toMatchObject([
      { chains: ['CNI-DN-aa11'], rules: [expect.stringContaining('cbr0')] },
      { chains: ['KUBE-POSTROUTING'], rules: ['-A POSTROUTING -j KUBE-POSTROUTING'] },
    ]);
  });
});

describe('what is never touched', () => {
  it.each([
    [
      'lookalike links',
      network(
        ['docker0', 'br-0123456789ab', 'cni-podman0', 'lxcbr0', 'calibrate'].map((name) => virtual(name, 'bridge')),
      ),
    ],
    ["podman's network", config('87-podman-bridge.conflist', 'bridge')],
    ["Docker's chains", rules('*filter\n:DOCKER-USER - [0:0]\n:WEAVER - [0:0]\n-A FORWARD -j DOCKER-USER\nCOMMIT')],
    [
      'a rule for the DNS cache that the operator wrote',
      rules('*filter\n-A INPUT -d 169.254.25.10/32 -p udp -m udp --dport 53 -j ACCEPT\nCOMMIT'),
    ],
    [
      "a package's file",
      { leftovers: { paths: [{ ...paths('/etc/systemd/system/kubelet.service')[0], packaged: true }] } },
    ],
    [
      "a disk on the kubelet's folder",
      { mounts: [mount('/var/lib/kubelet', 'xfs'), mount('/var/lib/kubelet-old/a', 'xfs')] },
    ],
  ])('%s', (_, facts) => {
    expect(judge(facts).problems).toEqual([]);
  });

  it.each([
    ['the default route', network([bridge], [route('default', { device: 'cni0' })])],
    ["the host's address", network([virtual('cni0', 'bridge', '192.0.2.14/24')])],
    ['a network card', network([bridge, link('eth1', { master: 'cni0' })])],
    [
      "old podman's cni0",
      {
        ...network([bridge]),
        leftovers: { configuredBridges: [{ file: '87-podman-bridge.conflist', bridge: 'cni0' }] },
      },
    ],
    [
      'a mounted folder',
      { leftovers: { paths: paths('/var/lib/calico') }, mounts: [mount('/var/lib/calico/x', 'ext4')] },
    ],
    [
      "a set in the operator's rule",
      {
        leftovers: { ipsets: ['KUBE-CLUSTER-IP'] },
        ...rules('*filter\n-A INPUT -m set --match-set KUBE-CLUSTER-IP dst -j LOG\nCOMMIT'),
      },
    ],
  ])("says that it spares a component's name with %s", (_, facts) => {
    expect(action(facts)).toBeUndefined();
    expect(judge(facts).skipped).toEqual([{ id: expect.any(String), reason: expect.stringContaining('Left alone') }]);
  });

  it("blocks on a spared link only where the cluster's CNI needs its name", () => {
    const facts = network([bridge], [route('default', { device: 'cni0' })]);
    const calico = clusterSnapshot({ cni: { ...clusterSnapshot().cni, name: 'calico' } });
    expect([ids(facts), ids(facts, 'fresh', calico)]).toEqual([['stale-bridge'], []]);
  });

  it.each(['member', 'held', 'foreign', 'clash', 'unknown'])('plans nothing in the state %s', (state) => {
    expect(ids(network([bridge]), state)).toEqual([]);
  });

  it.each(['membership', 'leftovers', 'mounts', 'network', 'firewall', 'cniConfigs'])(
    'plans nothing without the fact %s',
    (fact) => {
      const { problems, skipped } = judge({ ...network([bridge]), [fact]: { unknown: 'timed out' } });
      expect(problems.filter(({ action }) => action)).toEqual([]);
      expect(skipped).toContainEqual({ id: 'live-volume-mounts', reason: 'timed out' });
      if (fact !== 'membership') expect(problems).toMatchObject([{ id: 'leftovers-unreadable', unwaivable: true }]);
    },
  );

  it("leaves a stranger's CNI file that sorts first, and BPF programs, to the operator", () => {
    for (const facts of [
      config('10-containerd-net.conflist', 'bridge'),
      { leftovers: { bpfPins: ['/sys/fs/bpf/cilium/x'] } },
    ]) {
      expect(judge(facts).problems.map(({ severity, action }) => [severity, action])).toEqual([['error', undefined]]);
    }
  });
});

describe("mounts below the kubelet's folder", () => {
  it.each([
    [`${pod}/volumes/kubernetes.io~nfs/data`, 'nfs4'],
    [`${pod}/volumes/kubernetes.io~local-volume/ram`, 'tmpfs'],
    [`${pod}/volumes/kubernetes.io~secret/token`, 'ext4'],
    [`${pod}/volume-subpaths/data/app/0`, 'ext4'],
    ['/var/lib/kubelet/plugins/kubernetes.io/csi/x/globalmount', 'xfs'],
    ['/data/kubelet/mine', 'tmpfs'],
  ])('%s (%s) blocks all cleaning', (target, type) => {
    const facts = {
      ...network([bridge]),
      mounts: [mount(target, type)],
      leftovers: { kubeletFolders: ['/var/lib/kubelet', '/data/kubelet'] },
    };
    expect(judge(facts).problems[0]).toMatchObject({
      id: 'live-volume-mounts',
      unwaivable: true,
      evidence: expect.stringContaining(target),
    });
    expect(action(facts)).toBeUndefined();
    expect(ids(facts, 'clash')).toEqual(['live-volume-mounts']);
  });

  it("unmounts a pod's token", () => {
    const token = `${pod}/volumes/kubernetes.io~projected/kube-api-access`;
    expect(items({ mounts: [mount(token, 'tmpfs')], leftovers: { paths: paths('/var/lib/kubelet/pods') } })).toEqual([
      `mount ${token}`,
      '/var/lib/kubelet/pods',
    ]);
  });
});
