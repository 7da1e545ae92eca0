// What lab tests ask of the cluster and of a report.
import { expect } from 'vitest';
import { exec, kubectlJson, nodejoin, readConfig, spawnOn, waitFor } from '../lab/harness.js';

export const findNode = async (name) =>
  (await kubectlJson('get', 'nodes')).items.find((node) => node.metadata.name === name);

export const apply = async (...objects) => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
  expect(await exec('bastion', ['kubectl', 'apply', '-f', '-'], { input })).toMatchObject({ code: 0 });
};

const openErrors = (report) =>
  [report, ...report.hosts]
    .flatMap(({ findings }) => findings)
    .filter(({ severity, fix }) => severity === 'error' && fix !== 'done');

export const errorIds = (report) => openErrors(report).map(({ id }) => id);

/** If the exit code is another, shows the causes first, and then all that nodejoin said. */
export function expectCode({ code, stdout, stderr, report }: any, expected: number) {
  const causes = report ? [report.error ?? [], openErrors(report)].flat() : [];
  const brief = causes.map(
    (cause) => `${cause.id ?? cause.code}: ${cause.summary ?? cause.message} ${cause.evidence ?? ''}`,
  );
  expect(code, [`Exit code ${code}.`, ...brief, stderr, stdout].join('\n')).toBe(expected);
}

/** Runs nodejoin with --json, and gives its report. */
export async function expectExit(code, ...args) {
  const ownArgs = args.includes('--') ? args.indexOf('--') : args.length;
  const result = await nodejoin(...args.toSpliced(ownArgs, 0, '--json'));
  expectCode(result, code);
  return result.report;
}

export async function expectHeld(name) {
  const { metadata, spec } = await findNode(name);
  expect(spec.unschedulable).toBe(true);
  expect(spec.taints).toContainEqual({ key: 'nodejoin/held', effect: 'NoSchedule' });
  expect(metadata.annotations).toHaveProperty(['nodejoin/hold']);
}

export async function expectReleased(name) {
  const { metadata, spec, status } = await findNode(name);
  expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
  expect(spec.unschedulable).toBeFalsy();
  expect(spec.taints ?? []).not.toContainEqual(expect.objectContaining({ key: 'nodejoin/held' }));
  expect(metadata.annotations).not.toHaveProperty(['nodejoin/hold']);
  expect(await readConfig()).toContain(`- ${name}\n`);
}

/** Starts nodejoin in the background. `reaches` resolves as soon as its output matches. */
export function start(...args) {
  const job = spawnOn('bastion', ['nodejoin', ...args]);
  const reaches = (pattern) =>
    waitFor(() => pattern.test(job.output()), { timeoutMs: 180_000, intervalMs: 10, what: `${pattern}` });
  return { ...job, reaches };
}
