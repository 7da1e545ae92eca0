import dnsPacket from 'dns-packet';
import { describe, expect, it } from 'vitest';
import { requiredProbes } from '../../../src/verify/ids.js';
import { registriesOf, systemPodsOf } from '../../../src/verify/node-pods.js';
import { peerCandidates } from '../../../src/verify/peers.js';
import { probeFromPod } from '../../../src/verify/pod-round.js';
import { dnsProbes } from '../../../src/verify/probes/dns.js';
import { probeMesh } from '../../../src/verify/probes/mesh.js';
import { judgeAddress, podRangesOf } from '../../../src/verify/probes/node.js';
import { playbookProbes } from '../../../src/verify/probes/playbook.js';
import { parseResolver, searchOrder } from '../../../src/verify/wire/dns.js';
import { clusterNode, clusterSnapshot, playbook } from '../../support/facts.js';
import { calicoIpip, cilium, flannel, pod } from './fixtures.js';

const silence = { ending: 'timeout', note: 'no answer', bytes: Buffer.alloc(0) };
const answer = (bytes) => ({ ending: 'ok', note: 'ok', bytes });
const resolver = parseResolver(
  'search ns.svc.cluster.local svc.cluster.local cluster.local\nnameserver 169.254.25.10\noptions ndots:5\n',
);
const records = {
  'kubernetes.default.svc.cluster.local': '10.233.0.1',
  'jenkins.ci.svc.cluster.local': '10.233.0.7',
  'docker.io': '203.0.113.5',
};

/** A pod on a stand-in network, where echoes come back and every server knows `zone`, unless `loses` says otherwise. */
function sandbox(node, addresses, { loses = () => false, zone = records }: any = {}): any {
  const from = async ({ kind, address, payload }) => {
    if (!address.endsWith(':53')) return loses(address, payload?.length) ? silence : answer(payload.subarray(0, 1024));
    const stream = kind === 'stream';
    const { id, questions } = dnsPacket.decode(stream ? payload.subarray(2) : payload);
    const [{ name, type }] = questions;
    if (loses(address, 0, name)) return silence;
    const fits = zone[name] && zone[name].includes(':') === (type === 'AAAA');
    const packet = {
      type: 'response',
      id,
      flags: zone[name] ? 0 : 3,
      questions,
      answers: fits ? [{ type, name, data: zone[name] }] : [],
    };
    return answer(stream ? dnsPacket.streamEncode(packet) : dnsPacket.encode(packet));
  };
  return { node, addresses, mtu: 1450, resolver, from };
}

const scene = (overrides = {}): any => ({
  cluster: flannel,
  api: { addresses: ['10.233.0.1'], port: 443 },
  dnsPods: flannel.dns.pods,
  outsideNames: async () => ['docker.io'],
  serviceAddresses: async () => ['10.233.0.7'],
  ...overrides,
});

async function dnsResults(own, where = scene(), peers = []) {
  const shared: any = { podProbes: dnsProbes, recent: (_key, read) => read() };
  const { observations } = await probeFromPod(shared, own, peers, where, peers.length === 0);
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

describe('pod-to-pod probes', () => {
  async function mesh(loses, addressesOf = (last) => [`10.0.0.${last}`]) {
    const [own, ...peers] = ['d', 'b', 'c'].map((name, index) =>
      sandbox(`host-${name}`, addressesOf(index + 1), { loses: (target, size) => loses(name, target, size) }),
    );
    return (await probeMesh(own, peers)).map(({ result, waived }) => (waived ? 'waived' : result));
  }
  const touches = (name, last) => (from, target) => from === name || target.includes(`.${last}:`);

  it('pass on a healthy network', async () => {
    expect(await mesh(() => false)).toEqual(['pass', 'pass', 'pass']);
  });

  it('fail a node that is cut off, without a word on its MTU', async () => {
    expect(await mesh(touches('d', 1))).toEqual(['fail', 'fail', 'skip']);
  });

  it('do not blame the node for a peer that is cut off', async () => {
    expect(await mesh(touches('b', 2))).toEqual(['pass', 'pass', 'pass']);
  });

  it('fail a node that misses one peer which others reach', async () => {
    expect(await mesh((from, target) => from === 'd' && target.includes('.2:'))).toEqual(['fail', 'pass', 'pass']);
  });

  it('waive what a NetworkPolicy denies to all', async () => {
    expect(await mesh(() => true)).toEqual(['waived', 'waived', 'waived']);
  });

  it('see a path that is one byte too narrow', async () => {
    const narrow = (most) => (from, target, size) => touches('d', 1)(from, target) && size + 28 > most;
    expect(await mesh(narrow(1449))).toEqual(['pass', 'pass', 'fail']);
    expect(await mesh(narrow(1450))).toEqual(['pass', 'pass', 'pass']);
  });

  it('try both families of a dual-stack cluster', async () => {
    const loses = (from, target) => from === 'd' && target.includes('[');
    expect((await mesh(loses, (last) => [`10.0.0.${last}`, `fd85::${last}`]))[0]).toBe('fail');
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
    expect(peerCandidates(nodes, 'host-d', 'host-f', [])).toEqual(['host-f', 'host-c', 'host-a']);
    expect(peerCandidates(nodes, 'host-d', 'host-f', ['host-c'])).toEqual(['host-f', 'host-a', 'host-c']);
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
