// Synthetic fixtures. Names follow Hybridnet 0.8's chart, pkg/constants and pkg/daemon.
import { describe, expect, it } from 'vitest';
import { operatorMarks } from '../../../src/cluster/operator-marks.js';
import { readSnapshot } from '../../../src/cluster/snapshot.js';
import { clean } from '../../../src/leftovers/clean.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { podRanges } from '../../../src/leftovers/network.js';
import { survey } from '../../../src/leftovers/survey.js';
import { NodejoinError } from '../../../src/model/errors.js';
import { isClusterLink } from '../../../src/rules/host/node-link.js';
import { judgeAddress, podRangesOf } from '../../../src/verify/probes/node.js';
import { candidate, clusterNode, clusterSnapshot, link } from '../../support/facts.js';
import { leftoverFacts, put } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const overlay = { metadata: { name: 'init' }, spec: { type: 'Overlay', netID: 4 } };
const underlay = { metadata: { name: 'rack' }, spec: { netID: 0 } };
const subnet = (network, cidr) => ({ spec: { network, range: { version: '4', cidr } } });

function clusterWith(networks, args = []) {
  const containers = [{ image: 'registry.example/hybridnet:v0.8.6', args }];
  const lists = {
    '/apis/apps/v1/daemonsets': [
      {
        metadata: { name: 'hybridnet-daemon', namespace: 'kube-system' },
        spec: { selector: {}, template: { spec: { containers } } },
      },
    ],
    '/api/v1/namespaces/kube-system/configmaps': [
      {
        metadata: { name: 'kubeadm-config' },
        data: { ClusterConfiguration: 'kubernetesVersion: v1.23.10\nnetworking: {podSubnet: 10.233.64.0/18}' },
      },
    ],
    '/apis/networking.alibaba.com/v1/networks': networks,
    '/apis/networking.alibaba.com/v1/subnets': [subnet('init', '100.64.0.0/16'), subnet('rack', '192.0.2.0/24')],
  };
  const list = async (path) => {
    if (lists[path] instanceof Error) throw lists[path];
    return lists[path] ?? [];
  };
  return readSnapshot({ list, get: async () => undefined } as any);
}

describe('its settings', () => {
  it.each([
    [[overlay, underlay], [], [8472]],
    [[overlay], ['--vxlan-udp-port=4789'], [4789]],
    [[underlay], [], []],
    [new NodejoinError('forbidden', { code: 'api-forbidden' }), [], [8472]],
  ])('give the ports of its tunnel (%#)', async (networks, args, ports) => {
    const { cni, daemonSets } = await clusterWith(networks, args);
    expect(cni).toMatchObject({ name: 'hybridnet', version: '0.8.6', overhead: ports.length * 50 });
    expect(cni.transports).toEqual(ports.map((port) => ({ kind: 'vxlan', protocol: 'udp', port })));
    expect(daemonSets).toMatchObject([{ name: 'hybridnet-daemon', role: 'cni' }]);
  });

  it.each([
    ['100.64.0.9', 'is in'],
    ['192.0.2.77', 'is in'],
    ['10.233.65.2', 'is outside'],
  ])("judge a pod's address %s by its subnets", async (address, words) => {
    const ranges = podRangesOf(await clusterWith([overlay, underlay]), { podCidrs: ['10.233.65.0/24'] } as any);
    expect(judgeAddress(ranges, [address], ['100.64.0.2'])).toMatchObject({ detail: expect.stringContaining(words) });
  });

  it('do not take an underlay subnet for a range that only pods use', async () => {
    expect(podRanges(await clusterWith([overlay, underlay]))).toEqual(['10.233.64.0/18', '100.64.0.0/16']);
  });
});

it("tells its manager's labels from the operator's", () => {
  const keys = ['ipv4-address-quota', 'overlay-network-attachment', 'network'];
  const labels = Object.fromEntries(keys.map((key) => [`networking.alibaba.com/${key}`, 'x']));
  expect(operatorMarks(clusterNode('host-d', { labels })).labels).toEqual({ 'networking.alibaba.com/network': 'x' });
});

it("does not have an operator's tunnel of a like name taken for its own", () => {
  const [below, ...tunnels] = [
    link('eth0', { mac: 'a' }),
    ...['a', 'b'].map((mac) => link('eth0.vxlan4', { kind: 'vxlan', mac })),
  ];
  expect(tunnels.map((tunnel) => isClusterLink(tunnel, [below, tunnel]))).toEqual([true, false]);
});

it('has its chains and sets removed, and not those that only look alike', () => {
  const text = `*nat
:HYBRIDNET-POSTROUTING - [0:0]
:HYBRID-CLOUD - [0:0]
-A POSTROUTING -m comment --comment "hybridnet postrouting rules" -j HYBRIDNET-POSTROUTING
-A POSTROUTING -j HYBRID-CLOUD
-A HYBRIDNET-POSTROUTING ! -o eth0.vxlan4 -m set --match-set HYBR-OVERLAY-NET src -j MASQUERADE
COMMIT`;
  const host = candidate('host-d', {
    firewall: { rulesets: [{ backend: 'legacy', family: 4, command: 'iptables', text }] },
    leftovers: { ipsets: ['HYBR-OVERLAY-NET', 'inet6:HYBR-ALL', 'HYBRID'] },
  });
  expect(survey(host, clusterSnapshot()).removable.map(({ leftover }) => leftover)).toMatchObject([
    { chains: ['HYBRIDNET-POSTROUTING'], rules: [expect.stringContaining('-j HYBRIDNET-POSTROUTING')] },
    { name: 'HYBR-OVERLAY-NET' },
    { name: 'inet6:HYBR-ALL' },
  ]);
});

describe.runIf(canSandbox('ip'))('on a host', () => {
  const mac = 'address 02:00:00:00:00:01';
  const address = candidate('host-d').spec.internalAddress;
  const network = `ip link add up0 ${mac} type bridge; ip address add ${address}/24 dev up0
    ip link add up0.vxlan4 ${mac} type vxlan id 4 dev up0 dstport 8472
    ip address add ${address}/24 dev up0.vxlan4 noprefixroute
    ip link add up0.vxlan9 type vxlan id 9 dev up0 dstport 4789
    ip rule add lookup 39999; ip rule add lookup 40000; ip rule add fwmark 0x20/0x20 lookup 40001
    ip rule add from 100.64.0.0/16 fwmark 0/0x4040 lookup 10000; ip rule add from 192.0.2.0/24 lookup 10001`;
  const observed = async (host) => candidate('host-d', await leftoverFacts(host));

  it("is cleaned, all but the operator's own tunnel and rule", async () => {
    const host = await sandbox();
    await host.sh(`${network}; ip link add hybr0123456789a type veth peer name pod0`);
    await put(host, { '/etc/cni/net.d/06-hybridnet.conflist': '{}' });
    const cluster = await clusterWith([overlay]);
    const before = await observed(host);
    const { problems, skipped } = judgeLeftovers(before, cluster);
    expect(problems.map(({ id, action }) => `${id} ${action?.id}`).sort()).toEqual([
      'stale-bridge clean-leftovers',
      'stale-cni-conf clean-leftovers',
    ]);
    expect(skipped).toEqual([]);

    await clean(
      host,
      survey(before, cluster).removable.map(({ leftover }) => leftover),
      'run',
    );
    const after = await leftoverFacts(host);
    expect(after.network.links.map(({ name }) => name).filter((name) => /^(up|hybr)/.test(name))).toEqual([
      'up0',
      'up0.vxlan9',
    ]);
    expect(after.leftovers.routingRules.map(({ text }) => text).filter((text) => /lookup \d/.test(text))).toEqual([
      'from 192.0.2.0/24 lookup 10001',
    ]);
    expect(after.leftovers.paths).toEqual([]);
  });

  it('has no claim on a tunnel or a rule without another trace', async () => {
    const host = await sandbox();
    await host.sh(network);
    expect(judgeLeftovers(await observed(host), clusterSnapshot())).toEqual({ problems: [], skipped: [] });
  });
});
