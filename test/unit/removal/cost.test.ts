import { describe, expect, test } from 'vitest';
import { costsOf } from '../../../src/removal/cost.js';
import { idleHostPaths } from '../../../src/removal/local-data.js';
import { readWorkloads } from '../../../src/removal/workloads.js';
import { clusterNode } from '../../support/facts.js';
import { mount } from '../leftovers/hosts.js';
import { budget, claiming, onlyOn, pod, volume } from './objects.js';

const hostname = 'kubernetes.io/hostname';
const master = clusterNode('host-a', { taints: [{ key: 'control-plane', effect: 'NoSchedule' }] });

/** Of removing host-d, which leaves the control plane and host-b. */
function costOf({ pods = [], volumes = [], budgets = [], mounts = [], filled = [], stays = {}, leaves = {} }: any) {
  const node = clusterNode('host-d', leaves);
  const nodes = [master, clusterNode('host-b', stays), node];
  return costsOf([{ node, disks: { mounts, filled } }], nodes, { pods, volumes, budgets }).get('host-d')!;
}

const db = (nodeName = 'host-d') => pod('db', nodeName, claiming('db'));
const inFolder = volume('db', { hostPath: { path: '/srv/db' } });
const mounting = (path: string, readOnly = false, metadata = {}) =>
  pod(
    'web',
    'host-d',
    { volumes: [{ name: 'v', hostPath: { path } }], containers: [{ volumeMounts: [{ name: 'v', readOnly }] }] },
    metadata,
  );

describe('a volume', () => {
  test.each([
    ['in a hostPath that a pod here uses', { pods: [db()], volumes: [inFolder] }, 'in /srv/db, used by shop/db'],
    ['in a hostPath that no pod uses, with files here', { volumes: [inFolder], filled: ['/srv/db'] }, 'in /srv/db'],
    ['of a CSI driver for local disks', { volumes: [volume('db', onlyOn('openebs.io/node', 'host-d'))] }, 'shop/db'],
    [
      'on a local disk, by a label that only this node has',
      { volumes: [volume('db', { local: { path: '/d' }, ...onlyOn('disk', 'a') })], leaves: { labels: { disk: 'a' } } },
      'in /d',
    ],
    ['that is a folder which a pod writes to', { pods: [mounting('/srv/uploads')] }, '/srv/uploads, used by shop/web'],
  ])('%s is lost', (_, world, words) => {
    expect(costOf(world)).toMatchObject({ volumes: [{ description: expect.stringContaining(words) }], stranded: [] });
  });

  test.each([
    ['on NFS', { pods: [db()], volumes: [volume('db', { nfs: {} })] }],
    ['in a hostPath that is mounted from NFS', { pods: [db()], volumes: [inFolder], mounts: [mount('/srv', 'nfs4')] }],
    ['in a hostPath that is used on another node', { pods: [db('host-b')], volumes: [inFolder] }],
    ['of a zone', { volumes: [volume('db', onlyOn('zone', 'a'))] }],
    ['whose claim was deleted', { volumes: [volume('db', onlyOn(hostname, 'host-d'), 'Released')] }],
    [
      'that is a socket, or a system folder',
      { pods: ['/run/docker.sock', '/etc/localtime'].map((one) => mounting(one)) },
    ],
    ['that is a folder which is only read', { pods: [mounting('/srv/fonts', true)] }],
    [
      'that is a folder which no container mounts',
      { pods: [pod('web', 'host-d', { volumes: [{ name: 'v', hostPath: { path: '/srv/unused' } }] })] },
    ],
    ["that is a DaemonSet's folder", { pods: [mounting('/srv/agent', false, { kind: 'DaemonSet' })] }],
  ])('%s is not', (_, world) => expect(costOf(world).volumes).toEqual([]));

  test("of a DaemonSet is listed as staying behind, unless it is one of the system's folders", () => {
    const pods = ['/var/lib/longhorn', '/var/log', '/var/lib/calico', '/var/lib/weave'].map((path) =>
      mounting(path, false, { kind: 'DaemonSet' }),
    );
    expect(costOf({ pods }).daemonData).toEqual([expect.stringMatching(/^\/var\/lib\/longhorn of shop/)]);
  });

  test('is looked for on the host only if no pod shows where it is', () => {
    const volumes = [inFolder, volume('old', { hostPath: { path: '/tmp/old' } })];
    expect(idleHostPaths({ pods: [db('host-b')], volumes, budgets: [] })).toEqual(['/tmp/old']);
  });
});

test('emptyDirs and pods with no controller are scratch data', () => {
  const scratch = { volumes: [{ emptyDir: {} }] };
  const pods = [
    pod('bare', 'host-d', {}, { kind: '' }),
    pod('cache', 'host-d', scratch),
    pod('web', 'host-d'),
    pod('agent', 'host-d', scratch, { kind: 'DaemonSet' }),
  ];
  expect(costOf({ pods }).scratch.map(({ description }) => description)).toEqual([
    'the pod shop/bare, which nothing will recreate',
    'the emptyDir of shop/cache',
  ]);
});

describe('a pod', () => {
  const asking = (requests: object) => ({ containers: [{ resources: { requests } }] });
  const beside = (kind: string, app: string) => ({
    affinity: {
      [kind]: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: hostname, labelSelector: { matchLabels: { app } } },
        ],
      },
    },
  });
  const port = { containers: [{ ports: [{ hostPort: 80 }] }] };
  const web = (spec = {}, metadata = {}) => pod('web-0', 'host-d', spec, metadata);
  const taints = [{ key: 'dedicated', effect: 'NoSchedule' }];

  test.each([
    ['node selector', { pods: [web({ nodeSelector: { pool: 'ci' } })] }],
    ['host-b: the taint dedicated', { pods: [web()], stays: { taints } }],
    ['host-b: cordoned', { pods: [web()], stays: { unschedulable: true } }],
    ['host-b: not Ready', { pods: [web()], stays: { ready: false } }],
    [
      'too little memory',
      { pods: [web(asking({ memory: '5Gi' })), pod('web-1', 'host-d', asking({ memory: '5Gi' }))] },
    ],
    ['too little nvidia.com/gpu', { pods: [web(asking({ 'nvidia.com/gpu': '1' }))] }],
    ['too many pods', { pods: [web(), pod('other', 'host-b')], stays: { allocatable: { pods: '1' } } }],
    ['host port 80/TCP', { pods: [web(port), pod('other', 'host-b', port)] }],
    ['anti-affinity', { pods: [web(beside('podAntiAffinity', 'web')), pod('web-1', 'host-b')] }],
    ['its pod affinity', { pods: [web(beside('podAffinity', 'db')), pod('db', 'host-a')] }],
    ['the volume db', { pods: [db()], volumes: [volume('db', onlyOn('zone', 'a'))] }],
    ['names the node', { pods: [web({}, { managedFields: [{ fieldsV1: { 'f:spec': { 'f:nodeName': {} } } }] })] }],
  ])('is stranded by: %s', (words, world) => {
    expect(costOf(world).stranded).toMatchObject([{ why: expect.stringContaining(words) }]);
  });

  test.each([
    ['asks for nothing special', { pods: [web()] }],
    ['just fits', { pods: [web(asking({ cpu: '3900m' })), pod('other', 'host-b', asking({ cpu: '100m' }))] }],
    ['tolerates the taint', { pods: [web({ tolerations: [{ operator: 'Exists' }] })], stays: { taints } }],
    ['follows a pod that moves with it', { pods: [web(beside('podAffinity', 'db')), pod('db', 'host-d')] }],
    ["is a DaemonSet's", { pods: [web({ nodeSelector: { pool: 'ci' } }, { kind: 'DaemonSet' })] }],
  ])('that %s is not', (_, world) => expect(costOf(world).stranded).toEqual([]));
});

describe('a disruption budget', () => {
  test.each([
    ['v1.20.4', 0],
    ['v1.21.0', 1],
  ])('with an empty selector counts as %s has it', async (version, count) => {
    const api = { list: async (path) => (path.includes('policy') ? [{ spec: { selector: {} } }] : []) };
    expect((await readWorkloads({ api, cluster: { version } })).budgets).toHaveLength(count);
  });

  const pods = [pod('web-0', 'host-d'), pod('web-1', 'host-d')];
  test.each([
    ['with room for both pods', [budget('web', 1, 3)], []],
    ['of other pods', [budget('db', 1, 1)], []],
    ['with room for one at a time', [budget('web', 2, 3)], [false]],
    ['that needs every replica', [budget('web', 2, 2)], [true]],
    ['that overlaps another', [budget('web', 0, 2), budget('web', 0, 2, 'second')], [true, true]],
  ])('%s', (_, budgets, forbids) => {
    expect(costOf({ pods, budgets }).budgets.map((one) => one.forbids)).toEqual(forbids);
  });

  test("does not hold a dead node's pods", () => {
    expect(costOf({ pods, budgets: [budget('web', 2, 2)], leaves: { dead: true } }).budgets).toEqual([]);
  });
});

test('a node is the last worker if no other can take workloads', () => {
  const stays = [{}, { unschedulable: true }, { ready: false }];
  expect(stays.map((one) => costOf({ stays: one }).isLastWorker)).toEqual([false, true, true]);
});
