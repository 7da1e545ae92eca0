import { expect, test } from 'vitest';
import { describeMarks, mergedMarks, operatorMarks } from '../../../src/cluster/operator-marks.js';
import { clusterNode } from '../../support/facts.js';

const taint = (key: string, value?: string) => ({ key, value, effect: 'NoSchedule' as const });

test("a Node's marks leave out what describes its machine, its health or its hold", () => {
  const keys = ['kubernetes.io/hostname', 'beta.kubernetes.io/arch', 'node-role.kubernetes.io/worker'];
  const labels = { ...Object.fromEntries(keys.map((key) => [key, ''])), pool: 'ci', 'node-role.kubernetes.io/ci': '' };
  const taints = ['nodejoin/held', 'node.kubernetes.io/unreachable', 'gpu'].map((key) => taint(key));
  expect(describeMarks(operatorMarks(clusterNode('host-d', { labels, taints })))).toEqual([
    'label pool=ci',
    'label node-role.kubernetes.io/ci=',
    'taint gpu:NoSchedule',
  ]);
});

test('later marks win', () => {
  const earlier = { labels: { pool: 'ci', rack: '1' }, taints: [taint('dedicated', 'ci')] };
  const later = { labels: { pool: 'web' }, taints: [taint('dedicated', 'web')] };
  expect(describeMarks(mergedMarks(earlier, later))).toEqual([
    'label pool=web',
    'label rack=1',
    'taint dedicated=web:NoSchedule',
  ]);
});
