import { expect, test } from 'vitest';
import { isBastion } from '../../../src/host/bastion.js';
import { listenersSection } from '../../../src/host/facts/network.js';
import { need } from '../../../src/model/fact.js';
import { decide } from '../../../src/plan/policy.js';
import { hostInUse } from '../../../src/rules/host/in-use.js';
import { judgeHost } from '../../../src/rules/index.js';
import { judge } from '../../../src/rules/rule.js';
import { localShell } from '../../../src/ssh/local-shell.js';
import { readFacts } from '../../../src/workflow/read-facts.js';
import { candidate, clusterSnapshot, hostContext, hostSpec } from '../../support/facts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { contextOf } from './scenario.js';

const systemOf = async (shell) => need((await readFacts(shell, clusterSnapshot(), ['system'])).system);

test.runIf(canSandbox())('the bastion is told from a machine that shares its kernel, or is its clone', async () => {
  const own = await systemOf(localShell());
  const clone = { ...own, networkStack: own.networkStack.replace(/^\S+/, 'another-boot') };
  expect([own, await systemOf(await sandbox()), clone].map(isBastion)).toEqual([true, false, false]);
});

test.each([
  ['fresh', [], true],
  ['fresh', ['host-in-use'], false],
  ['half-joined', [], false],
] as const)('a %s bastion, with %j skipped, is blocked: %s', (state, skip, blocked) => {
  const host = candidate('host-d', {}, { state, spec: hostSpec('host-d', { isBastion: true }) });
  const policy = { fix: [], skip: [...skip], noFix: false, severity: {} };
  expect(decide([judgeHost(hostContext({ host }))], policy).blocked).toBe(blocked);
});

test.each([
  [false, ['host-in-use']],
  [true, []],
])("a service on a host whose preparing has begun: %s, as a hook's would be, gives %j", (isBegun, ids) => {
  const listeners = [{ protocol: 'tcp' as const, address: '*', port: 9400, process: 'dcgm-exporter' }];
  const context = contextOf({ host: { system: { hostname: 'vm-0-14' }, listeners } });
  const { problems } = judge([hostInUse], { ...context, host: { ...context.host, isBegun } });
  expect(problems.map(({ id }) => id)).toEqual(ids);
});

test("a listener is a pod's when its process is in a pod's cgroup", () => {
  const synthetic = [
    'tcp LISTEN 0 128 *:80 *:* users:(("nginx",pid=71,fd=6),("nginx",pid=70,fd=6))',
    'tcp LISTEN 0 128 *:5432 *:* users:(("postgres",pid=7,fd=3))',
    'tcp LISTEN 0 128 *:2049 *:*',
    '@@ pods',
    '/proc/70/cgroup',
    '/proc/71/cgroup',
  ];
  expect(listenersSection.parse(synthetic.join('\n')).map(({ ofPod }) => ofPod)).toEqual([true, undefined, undefined]);
});
