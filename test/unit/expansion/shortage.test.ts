import { describe, expect, test } from 'vitest';
import { reasonToJoin, shortageOf } from '../../../src/expansion/shortage.js';
import { requestOf } from '../../../src/placement/pods.js';
import { clusterNode } from '../../support/facts.js';

const now = new Date('2027-03-01T12:00Z');
const limits = { memoryAbove: 0.8, cpuAbove: 0.9, pendingForMs: 60_000, coolDownMs: 0 };
const allocatable = { memory: '8Gi', cpu: '4' };
const taints = [{ key: 'dedicated', value: 'ci', effect: 'NoSchedule' as const }];
const nodes = [
  clusterNode('host-a', { allocatable, taints }),
  clusterNode('host-b', { allocatable }),
  clusterNode('host-c', { allocatable, ready: false }),
];
const spare = {
  name: 'spare1',
  labels: { pool: 'ci' },
  taints: [],
  system: { cpus: 4, memoryBytes: 8 * 2 ** 30, arch: 'amd64' },
};

const asking = (requests: object, more = {}) => ({ name: 'c', resources: { requests }, ...more });
const running = (requests: object, phase = 'Running') => ({
  spec: { nodeName: 'host-b', containers: [asking(requests)] },
  status: { phase },
});
const pending = ({
  memory = '6Gi',
  message = '0/3 nodes are available: 1 Insufficient memory.',
  since = '11:58',
  ...spec
}: any = {}) => ({
  metadata: { namespace: 'ci', name: 'agent' },
  spec: { containers: [asking({ memory })], ...spec },
  status: {
    conditions: [{ type: 'PodScheduled', status: 'False', message, lastTransitionTime: `2027-03-01T${since}Z` }],
  },
});
const requiring = (term: object) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } },
});
const reason = (pod: any, host = {}) => reasonToJoin(shortageOf(nodes, [pod], limits, now), { ...spare, ...host });

test.each([
  ['memory above its share of the usable nodes', running({ memory: '7Gi' }), {}, '88% of the allocatable memory'],
  ['CPU above its share', running({ cpu: '3800m' }), {}, '95% of the allocatable CPU'],
  ['a starved pod', pending(), {}, 'ci/agent is Pending'],
  [
    'one that selects the spare',
    pending({ nodeSelector: { pool: 'ci', 'kubernetes.io/arch': 'amd64' } }),
    {},
    'Pending',
  ],
  [
    "one that tolerates the spare's taint",
    pending({ tolerations: [{ key: 'dedicated', value: 'ci' }] }),
    { taints },
    'Pending',
  ],
])('a spare joins for %s', (_, pod, host, words) => {
  expect(reason(pod, host)).toContain(words);
});

test.each([
  ['requests below the share', running({ memory: '6Gi' }), {}],
  ['a finished pod', running({ memory: '7Gi' }, 'Succeeded'), {}],
  ['a crowd that its taint would keep off', running({ memory: '7Gi' }), { taints }],
  ['a pod that has only just begun to wait', pending({ since: '11:59:30' }), {}],
  ['one that waits for something else', pending({ message: 'pod has unbound immediate PersistentVolumeClaims' }), {}],
  ['one larger than the spare', pending({ memory: '9Gi' }), {}],
  ['one that selects other nodes', pending({ nodeSelector: { pool: 'web' } }), {}],
  [
    'one that avoids the spare',
    pending(requiring({ matchExpressions: [{ key: 'pool', operator: 'DoesNotExist' }] })),
    {},
  ],
  [
    "a DaemonSet's pod",
    pending(requiring({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['host-b'] }] })),
    {},
  ],
  ["one that does not tolerate the spare's taint", pending(), { taints }],
])('no spare joins for %s', (_, pod, host) => {
  expect(reason(pod, host)).toBeUndefined();
});

describe('what a spare would have for workloads', () => {
  const gpu = 'nvidia.com/gpu';
  const worker = (name: string, more = {}, labels = {}) =>
    clusterNode(name, { capacity: allocatable, allocatable: { memory: '7Gi', cpu: '4', ...more }, labels });
  const daemon = { ...running({ memory: '1Gi' }), metadata: { ownerReferences: [{ kind: 'DaemonSet' }] } };
  const joinsFor = (requests: object, peers: any[], others: any[] = []) => {
    const pods = [pending({ containers: [asking(requests)] }), ...others];
    return reasonToJoin(shortageOf(peers, pods, limits, now), spare) !== undefined;
  };

  test("is its size, less what its peers reserve and what their DaemonSets' pods ask for", () => {
    expect(joinsFor({ memory: '7Gi' }, [worker('host-b')])).toBe(true);
    expect(joinsFor({ memory: '7500Mi' }, [worker('host-b')])).toBe(false);
    expect(joinsFor({ memory: '6Gi' }, [worker('host-b')], [daemon])).toBe(true);
    expect(joinsFor({ memory: '6500Mi' }, [worker('host-b')], [daemon])).toBe(false);
  });

  test('includes a device only if the workers with its labels all have one', () => {
    const requests = { memory: '1Gi', [gpu]: '1', 'ephemeral-storage': '1Gi' };
    const [plain, withGpu] = [worker('host-b'), worker('host-c', { [gpu]: '2' }, spare.labels)];
    expect(joinsFor(requests, [plain])).toBe(false);
    expect(joinsFor(requests, [plain, { ...withGpu, labels: { pool: 'ml' } }])).toBe(false);
    expect(joinsFor(requests, [plain, withGpu])).toBe(true);
    expect(joinsFor({ ...requests, [gpu]: '4' }, [plain, withGpu])).toBe(false);
  });
});

test('init containers count one at a time, and sidecars throughout', () => {
  const initContainers = [
    asking({ cpu: '1' }, { restartPolicy: 'Always' }),
    asking({ cpu: '3' }),
    asking({ cpu: '2' }),
  ];
  expect(requestOf({ spec: { initContainers, containers: [asking({ cpu: '2' })] } } as any, 'cpu')).toBe(4);
});

test("a pod's own request stands in place of its containers'", () => {
  const spec = { resources: { requests: { cpu: '3' } }, containers: [asking({ cpu: '1', memory: '1Ki' })] };
  expect(['cpu', 'memory'].map((resource) => requestOf({ spec } as any, resource))).toEqual([3, 1024]);
});
