import { expect, test } from 'vitest';
import { isBastion } from '../../../src/host/bastion.js';
import { readFacts } from '../../../src/host/read-facts.js';
import { need } from '../../../src/model/fact.js';
import { decide } from '../../../src/plan/policy.js';
import { judgeHost } from '../../../src/rules/index.js';
import { localShell } from '../../../src/ssh/local-shell.js';
import { candidate, clusterSnapshot, hostContext, hostSpec } from '../../support/facts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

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
  expect(decide(judgeHost(hostContext({ host })).verdicts, policy).blocked).toBe(blocked);
});
