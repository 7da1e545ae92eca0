import { describe, expect, it } from 'vitest';
import { requiredProbes } from '../../../src/verify/ids.js';
import { registriesOf, systemPodsOf } from '../../../src/verify/node-pods.js';
import { peerChooser } from '../../../src/verify/peers.js';
import { dnsProbes } from '../../../src/verify/probes/dns.js';
import { judgeAddress, podRangesOf } from '../../../src/verify/probes/node.js';
import { playbookProbes } from '../../../src/verify/probes/playbook.js';
import { parseResolver, searchOrder } from '../../../src/verify/wire/dns.js';
import { clusterNode, clusterSnapshot, playbook } from '../../support/facts.js';
import { calicoIpip, cilium, flannel, pod } from './fixtures.js';
import { records, sandbox, scene, withPeers } from './stand-in-network.js';

async function dnsResults(own, where = scene(), peers = []) {
  const observations = await withPeers(dnsProbes, own, peers, where);
  return observations.filter(({ id, result }) => id.startsWith('dns-') && result !== 'pass');
}

describe('DNS probes', () => {
  const own = (options) => sandbox('host-d', ['10.233.67.9'], options);

  it('pass on a healthy network', async () => {
    expect(await dnsResults(own({}))).toEqual([]);
  });

  it('catch one DNS pod of two that is deaf to TCP alone', async () => {
    const results = await dnsResults(own({ loses: (target) => target === 'TCP4:10.233.65.2:53' }));
    expect(results).toMatchObject([{ id: 'dns-pods', detail: 'coredns-2 over TCP: no answer' }]);
  });

  it("refuse an answer that is not the Service's address", async () => {
    const results = await dnsResults(
      own({ zone: { ...records, 'kubernetes.default.svc.cluster.local': '198.51.100.1' } }),
    );
    expect(results.map(({ id }) => id)).toEqual(['dns-pods', 'dns-service', 'dns-cache', 'dns-resolver']);
  });

  it('are not fooled by a warm cache', async () => {
    const results = await dnsResults(own({ loses: (_target, _size, name) => name.startsWith('nodejoin-') }));
    expect(results.map(({ id }) => id)).toEqual(['dns-uncached']);
  });

  it('ask for an outside name only if the reference resolves it', async () => {
    const loses = (_target, _size, name) => name === 'docker.io';
    const reference = (options) => [sandbox('host-b', ['10.233.65.9'], options)];
    expect(await dnsResults(own({ loses }), scene(), reference({}))).toMatchObject([
      { id: 'dns-outside', result: 'fail' },
    ]);
    expect(await dnsResults(own({ loses }), scene(), reference({ loses }))).toMatchObject([
      { result: 'skip', waived: true },
    ]);
  });

  it('never waive cluster names, though healthy nodes fail them too', async () => {
    const loses = (_target, _size, name) => Boolean(name?.endsWith('cluster.local'));
    const results = await dnsResults(own({ loses }), scene(), [sandbox('host-b', ['10.233.65.9'], { loses })]);
    expect(results.map(({ result, waived }) => [result, waived])).toEqual(Array(5).fill(['fail', undefined]));
  });

  it('work on an IPv6 cluster with another domain', async () => {
    const dns = { service: { ...flannel.dns.service, addresses: ['fd00::a'] }, nodeLocal: 'fd00::53', pods: [] };
    const where = scene({
      cluster: { ...flannel, domain: 'k8s.example', dns },
      api: { addresses: ['fd00:0::1'], port: 443 },
      dnsPods: [{ name: 'coredns-1', node: 'host-a', addresses: ['fd85::2'], ready: true }],
    });
    const zone = { 'kubernetes.default.svc.k8s.example': 'fd00::1', 'docker.io': '2001:db8::5' };
    const six = sandbox('host-d', ['fd85::9'], { zone, loses: (target) => !/^(UDP|TCP)6:\[/.test(target) } as any);
    six.resolver = parseResolver('nameserver fd00::a\nsearch svc.k8s.example\noptions ndots:5');
    expect(await dnsResults(six, where)).toEqual([]);
  });

  it("take one alternative of a playbook's name, at its true address only", async () => {
    const [probe] = playbookProbes(playbook({ verify: { ...playbook().verify, names: [['old.ci', 'jenkins.ci']] } }));
    expect(await probe.run(own({}), scene())).toMatchObject({ id: 'name:old.ci', result: 'pass' });
    expect(await probe.run(own({}), scene({ serviceAddresses: async () => ['10.233.0.8'] }))).toMatchObject({
      result: 'fail',
    });
  });

  it('follow the search list as a resolver does', () => {
    const short = { servers: [], search: ['a', 'b'], ndots: 1 };
    expect(searchOrder('x', short)).toEqual(['x.a', 'x.b', 'x']);
    expect(searchOrder('x.y', short)).toEqual(['x.y', 'x.y.a', 'x.y.b']);
    expect(searchOrder('x.y.', short)).toEqual(['x.y']);
  });
});

describe("a pod's address", () => {
  const node: any = clusterNode('host-d');
  const result = (cluster, ...addresses) => judgeAddress(podRangesOf(cluster, node), addresses, ['10.233.65.9']).result;

  it("is in the Node's range under flannel, and anywhere in the pool under Calico and Cilium", () => {
    expect(result(flannel, '10.233.67.9')).toBe('pass');
    expect(result(flannel, '10.233.90.9')).toBe('fail');
    expect(result(calicoIpip, '10.233.90.9')).toBe('pass');
    expect(result(calicoIpip, '10.88.0.2')).toBe('fail');
    expect(result(cilium, '10.0.3.7')).toBe('pass');
  });

  it('is its own, and of each family that peers have', () => {
    expect(result(calicoIpip, '10.233.65.9')).toBe('fail');
    expect(judgeAddress(['10.0.0.0/8'], ['10.0.0.1'], ['10.0.1.1', 'fd85::1']).detail).toMatch(/no IPv6 address/);
  });
});

describe('what is asked of a node', () => {
  it('has no DNS cache where the cluster has none, and an id for each playbook entry', () => {
    const verify = {
      ...playbook().verify,
      names: [['a', 'b'], ['a', 'c'], ['d']],
      jobs: ['/x/smoke.yaml'],
      hostPaths: ['/s'],
    };
    const ids = requiredProbes(cilium, playbook({ verify }));
    expect(ids).not.toContain('dns-cache');
    expect(ids.filter((id) => id.includes(':'))).toEqual(['name:a,b', 'name:a,c', 'name:d', 'path:/s', 'job:smoke']);
  });

  it('includes a system pod that it lacks, unless the reference lacks it too', () => {
    const [own, all] = [[pod('kube-flannel'), pod('kube-proxy')], flannel.daemonSets.map(({ name }) => pod(name))];
    const missing = (theirs) => systemPodsOf(flannel, clusterNode(), own, theirs).filter(({ ready }) => !ready);
    expect(missing(all)).toMatchObject([{ daemonSet: 'nodelocaldns', pod: undefined }]);
    expect(missing(own)).toEqual([]);
  });

  it('is compared with healthy nodes only, the reference first', () => {
    const nodes = [
      clusterNode('host-a'),
      clusterNode('host-b', { ready: false }),
      clusterNode('host-c'),
      clusterNode('host-d'),
    ];
    nodes.push(clusterNode('host-e', { hold: 'unreadable' }), clusterNode('host-f'));
    expect(peerChooser(nodes, [])('host-d', 'host-f')).toEqual(['host-f', 'host-c', 'host-a']);
    expect(peerChooser(nodes, ['host-c'])('host-d', 'host-f')).toEqual(['host-f', 'host-a', 'host-c']);
  });

  it('is tried against every peer up to twenty nodes, and above that against some of each subnet', () => {
    const nodes = (count) =>
      Array.from({ length: count }, (_, index) =>
        clusterNode(`n${100 + index}`, { addresses: [`10.0.${index > 18 ? index : 0}.${index}`] }),
      );
    expect(peerChooser(nodes(20), [])('n100')).toHaveLength(19);
    expect(peerChooser(nodes(21), [])('n100', 'n115').join(' ')).toBe(
      'n115 n101 n102 n103 n104 n105 n106 n107 n119 n120',
    );
  });

  it('includes its static pods, unless the reference has the same one down', () => {
    const haproxy = (nodeName, ready) => ({
      ...pod('haproxy', { ready }),
      metadata: { name: `haproxy-${nodeName}`, annotations: { 'kubernetes.io/config.mirror': 'hash' } },
      spec: { nodeName },
    });
    const down = (theirs) =>
      systemPodsOf({ ...flannel, daemonSets: [] }, clusterNode(), [haproxy('host-d', false)] as any, [theirs]);
    expect(down(haproxy('host-b', true))).toMatchObject([{ role: 'static', daemonSet: 'haproxy', ready: false }]);
    expect(down(haproxy('host-b', false))).toEqual([]);
  });

  it('leaves out a registry name that would mean something to socat', () => {
    const containers = ['nginx', 'r.example:5000/a/b:1', 'x.y,fork/z'].map((image) => ({ name: 'c', image }));
    expect(registriesOf([{ spec: { containers } }])).toEqual(['docker.io', 'r.example:5000']);
  });
});

it("an unknown CNI's pod addresses are judged by the cluster's ranges only while peers' pods keep to them", () => {
  const cluster = clusterSnapshot({ cni: { ...clusterSnapshot().cni, name: 'unknown', ipam: 'pool', pools: [] } });
  const judged = (peers) =>
    judgeAddress(podRangesOf(cluster, clusterNode('host-d') as any, peers), ['100.64.0.9'], peers);
  expect([judged(['100.64.0.7']), judged(['10.233.65.9'])]).toMatchObject([{ waived: true }, { result: 'fail' }]);
});
