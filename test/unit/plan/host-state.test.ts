import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { hostChanges } from '../../../src/plan/host-changes.js';
import { hostState } from '../../../src/plan/host-state.js';
import { candidate, clusterNode, clusterSnapshot, hostFacts, hostSpec } from '../../support/facts.js';
import { joined, mount, otherCa, ourCa, paths } from '../leftovers/hosts.js';

const hold = (machine = 'machine-host-d') =>
  ({ version: 1, run: 'r', stage: 'joining', machine, engine: 'kubekey', playbook: 'default', probes: [] }) as const;
const node = (overrides = {}) => clusterNode('host-d', overrides);
const dead = (overrides = {}) => node({ ready: false, dead: true, ...overrides });
const placeholder = (machine?: string) =>
  node({ hold: hold(machine), registered: false, ready: false, addresses: [], machineId: '' });
const clusterWith = (nodes) => clusterSnapshot({ caCertificate: ourCa, nodes: [...clusterSnapshot().nodes, ...nodes] });

function judge(membership, nodes = [], facts = {}) {
  return hostState(hostSpec(), hostFacts({ membership, ...facts }), clusterWith(nodes));
}

/** Each problem as its id, and the step that `--fix` would run. */
const blocks = ({ problems }) => problems.map(({ id, action }) => (action ? `${id}:${action.step.kind}` : id));
const etcd = { etcdData: ['/var/lib/etcd'] };
const deletable = 'node-name-taken:delete-node';

describe('hostState', () => {
  it.each([
    ['a new host', {}, [], 'fresh', []],
    ['only an old CA file', { authorities: ['other'] }, [], 'fresh', []],
    ['a deleted Node', joined(404), [], 'abandoned', []],
    ['our CA, no Node and no answer', joined(null), [], 'abandoned', []],
    ['only a bootstrap token of ours', joined(403, { nodeName: null }), [], 'abandoned', []],
    ['a member', joined(200), [node()], 'member', []],
    ['a member that is cut off', joined(null), [node({ ready: false })], 'member', []],
    [
      'a member whose kubelet is stopped',
      { ...joined(200), kubeletRunning: false },
      [node({ ready: false })],
      'member',
      [],
    ],
    [
      'our control-plane host',
      { ...joined(200), ...etcd, controlPlaneManifests: ['x'] },
      [node({ controlPlane: true })],
      'member',
      [],
    ],
    [
      'a member under another name',
      joined(200, { nodeName: 'old' }),
      [node({ name: 'old' })],
      'member',
      ['node-name-taken'],
    ],
    ['a clone of a member', joined(200, { nodeName: 'host-b' }), [], 'member', ['node-name-taken']],
    ['a clone with the same name', joined(200), [node({ addresses: ['192.0.2.99'] })], 'member', ['node-name-taken']],
    ['a held node', joined(200), [node({ hold: hold() })], 'held', []],
    ['a hold from a later release', joined(200), [node({ hold: 'unreadable' })], 'held', []],
    ['our placeholder', {}, [placeholder()], 'half-joined', []],
    ['our placeholder, with credentials', joined(200), [placeholder()], 'half-joined', []],
    ["another machine's placeholder", {}, [placeholder('other')], 'clash', [deletable]],
    ['an unreadable placeholder', {}, [{ ...placeholder(), hold: 'unreadable' }], 'clash', ['node-name-taken']],
    ['a held Node whose host was wiped', {}, [node({ hold: hold(), ready: false })], 'clash', [deletable]],
    ['a Node still Ready just after a reset', {}, [node()], 'clash', [deletable]],
    [
      'a Ready Node, and a kubelet without files',
      { ...joined(200), credentials: null },
      [node()],
      'clash',
      ['node-name-taken'],
    ],
    ['a Ready Node of another machine', {}, [node({ machineId: 'other' })], 'clash', ['node-name-taken']],
    ['a Ready Node of a clone', {}, [node({ addresses: ['192.0.2.99'] })], 'clash', ['node-name-taken']],
    ['a dead Node at its address', {}, [dead({ name: 'old', machineId: 'other' })], 'clash', [deletable]],
    ['a dead control-plane Node', {}, [dead({ controlPlane: true })], 'clash', ['node-name-taken']],
    ['an expired certificate', joined(401), [dead()], 'clash', [deletable]],
    [
      'a live kubelet that is not Ready',
      {},
      [node({ ready: false, machineId: 'other' })],
      'clash',
      ['node-name-taken'],
    ],
    [
      'our placeholder, and a bootstrap token that works',
      joined(200, { nodeName: null }),
      [placeholder()],
      'half-joined',
      [],
    ],
    ['a Node that its kubelet made with the taint', joined(200), [node({ hold: 'taint-only' })], 'held', []],
    ['etcd data', etcd, [], 'foreign', ['etcd-data']],
    ['etcd data under our placeholder', etcd, [placeholder()], 'foreign', ['etcd-data']],
    ['control-plane manifests', { controlPlaneManifests: ['x'] }, [], 'foreign', ['control-plane-host']],
    ['k3s', { otherDistributions: ['process k3s-agent'] }, [], 'foreign', ['foreign-cluster']],
    ['a member of another cluster', joined(200, {}, otherCa), [node({ ready: false })], 'foreign', ['foreign-cluster']],
    ['another cluster that rejects it', joined(401, {}, otherCa), [], 'foreign', ['foreign-cluster']],
    ['a copy of this cluster, with the same CA', joined(200), [], 'foreign', ['foreign-cluster']],
    ['another cluster that is silent', joined(null, {}, otherCa), [], 'unknown', ['stale-kubelet-state:clean']],
    ['a kubelet with no credentials', { kubeletRunning: true }, [], 'unknown', ['stale-kubelet-state:clean']],
    [
      'a silent cluster and a dead Node',
      joined(null, {}, otherCa),
      [dead()],
      'unknown',
      ['stale-kubelet-state:clean', deletable],
    ],
    ['unreadable membership', { unknown: 'timed out' }, [], 'unknown', ['stale-kubelet-state']],
  ])('%s', (_, membership, nodes, state, expected) => {
    const standing = judge(membership, nodes);
    expect([standing.state, blocks(standing)]).toEqual([state, expected]);
    for (const problem of standing.problems) {
      expect(problem).toMatchObject({ severity: 'error', unwaivable: true });
      expect(Boolean(problem.optIn)).toBe(Boolean(problem.action));
    }
  });

  it('deletes each of two dead Nodes by its uid', () => {
    const nodes = [dead({ addresses: ['192.0.2.99'] }), dead({ name: 'old', uid: 'u2' })];
    expect(judge({}, nodes).problems.map(({ action }) => [action.id, action.step.uid])).toEqual([
      ['delete-node', 'uid-host-d'],
      ['delete-node-old', 'u2'],
    ]);
  });

  it("gives a dead Node's labels and taints to the host of that name, and not to one that only has its address", () => {
    const taints = [{ key: 'dedicated', value: 'db', effect: 'NoSchedule' }];
    const marks = {
      labels: { pool: 'db', 'kubernetes.io/arch': 'arm64' },
      taints: [...taints, { key: 'node.kubernetes.io/unreachable', effect: 'NoExecute' }],
    };
    const heirOf = (overrides) => judge({}, [dead({ ...marks, ...overrides })]).problems[0].action.step.heir;
    expect(heirOf({})).toEqual({ name: 'host-d', marks: { labels: { pool: 'db' }, taints } });
    expect(heirOf({ name: 'old', systemUuid: 'other' })).toBeUndefined();
  });

  it.each([
    ['a mounted volume', { mounts: [mount('/var/lib/kubelet/pods/p/volumes/kubernetes.io~nfs/v', 'nfs4')] }],
    ['unreadable mounts', { mounts: { unknown: 'timed out' } }],
  ])('offers no cleaning of an unknown host with %s', (_, facts) => {
    expect(blocks(judge(joined(null, {}, otherCa), [], facts))).toEqual(['stale-kubelet-state']);
  });

  it('never cleans a host that has etcd data, or whose credentials find a live Node', () => {
    const nodes = fc.subarray([node(), node({ name: 'old', ready: false }), node({ hold: hold() })], { maxLength: 1 });
    const alive = fc.oneof(
      fc
        .tuple(fc.constantFrom('host-b', 'old', 'elsewhere', 'host-d'), fc.constantFrom(ourCa, otherCa))
        .map(([nodeName, ca]) => joined(200, { nodeName }, ca)),
      fc.constantFrom(200, 401, 404, null).map((status) => ({ ...joined(status), ...etcd })),
    );
    fc.assert(
      fc.property(alive, nodes, (membership, extra) => {
        const facts = hostFacts({ membership, leftovers: { paths: paths('/run/flannel') } });
        const { state, problems } = hostState(hostSpec(), facts, clusterWith(extra));
        const more = judgeLeftovers({ spec: hostSpec(), facts, state }, clusterWith(extra)).problems;
        expect([...problems, ...more].filter(({ action }) => action)).toEqual([]);
      }),
    );
  });
});

describe('a fact that is unknown', () => {
  const unknown = { unknown: 'timed out' };
  const unreadable = [{ id: 'leftovers-unreadable', evidence: 'timed out', unwaivable: true }];

  it("does not make the host's own placeholder a stranger's, to be deleted", () => {
    expect(judge({}, [placeholder()], { system: unknown }).problems).toMatchObject(unreadable);
  });

  it('does not make a member at its second address a clone', () => {
    const nodes = [node({ addresses: ['198.51.100.14'] })];
    expect(judge(joined(200), nodes, { network: unknown }).problems).toMatchObject(unreadable);
  });

  it('does not trouble a member', () => {
    expect(judge(joined(200), [node()], { network: unknown, system: unknown })).toMatchObject({
      state: 'member',
      problems: [],
    });
  });

  it('does not hide from the plan a firewall that the engine stops', () => {
    const intentions = { renames: false, firewalls: ['firewalld'], relaxesSelinux: false };
    expect(hostChanges(candidate('host-d', { units: unknown }), intentions)).toMatchObject([{ id: 'stop-firewall' }]);
  });
});
