import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { catalogue, isFindingId } from '../../../src/findings/catalogue.js';
import { NodejoinError, problemFrom } from '../../../src/model/errors.js';
import { problemOf } from '../../../src/model/problem.js';

const root = join(import.meta.dirname, '../../..');
const ids = Object.keys(catalogue);

// By file name. Each of these files exports one group.
const groups = Object.fromEntries(
  Object.entries(import.meta.glob(['../../../src/findings/*.ts', '!**/{catalogue,entry}.ts'], { eager: true })).map(
    ([path, exports]: [string, any]) => [/([\w-]+)\.ts$/.exec(path)[1], Object.values(exports)[0]],
  ),
);

const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.(ts|sh)$/.test(file) && !file.startsWith('findings/'))
  .map((file) => ({ file, text: readFileSync(join(root, 'src', file), 'utf8') }));

function tableOf(group) {
  const entries: [string, any][] = Object.entries(groups[group]);
  if (group === 'after-join') {
    for (const [id, { afterJoin, remedy }] of Object.entries(catalogue)) {
      if (afterJoin) entries.push([id, { severity: 'error', remedy, ...afterJoin }]);
    }
  }
  const stopRuns = entries.every(([, { exit }]) => exit);
  const head = stopRuns ? ['Code', 'Exit', 'Cause', 'Remedy'] : ['Id', 'Severity', 'Cause', 'Remedy', 'Fixed'];
  const rows = entries.map(([id, { severity, when = severity, unwaivable, exit, meaning, remedy, fixed = 'no' }]) => {
    const weight = exit ? `exit ${exit}` : `${when}${unwaivable ? '; cannot be skipped' : ''}`;
    const words = [meaning, remedy.replace(/\.$/, '')];
    return [`\`${id}\``, ...(stopRuns ? [exit, ...words] : [weight, ...words, fixed])];
  });
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

test('docs/findings.md is what `npm run docs` makes of the catalogue', async () => {
  const frame = readFileSync(join(import.meta.dirname, 'page.md'), 'utf8');
  const page = frame.replace(/^<!-- ([\w-]+) -->$/gm, (_, group) => tableOf(group));
  expect(ids.filter((id) => !page.includes(`\n| \`${id}\` |`))).toEqual([]);
  await expect(page).toMatchFileSnapshot(join(root, 'docs/findings.md'));
});

test('the catalogue has the ids of every group, and no id is in two', () => {
  expect(Object.values(groups).flatMap(Object.keys).sort()).toEqual(ids.toSorted());
});

test('every id is used', () => {
  // These two are spelt `${kind}-invalid`.
  const composed = ['inventory-invalid', 'playbook-invalid'];
  const isUsed = (id) => sources.some(({ text }) => text.includes(`'${id}'`));
  expect(ids.filter((id) => !isUsed(id) && !composed.includes(id))).toEqual([]);
});

test('host scripts refuse with ids of the catalogue', () => {
  const refusals = sources
    .filter(({ file }) => file.endsWith('.sh'))
    .flatMap(({ text }) => [...text.matchAll(/^[^#\n]*\brefuse(?:_if_found)? ([a-z-]+) /gm)].map(([, id]) => id));
  expect(refusals).toContain('etcd-data');
  expect(refusals.filter((id) => !isFindingId(id))).toEqual([]);
});

test.each(['', 'clock-skw', 'constructor', '__proto__'])('"%s" is no id', (text) => {
  expect(isFindingId(text)).toBe(false);
});

describe('what is left open comes from the catalogue', () => {
  const summary = 'Something is wrong.';

  test('for a problem', () => {
    const general = { severity: 'warning', evidence: '', remedy: 'Give the host at least 2 CPUs.' };
    expect(problemOf('cpu-low', { summary })).toEqual({ id: 'cpu-low', summary, ...general });
    expect(problemOf('cpu-low', { summary, severity: undefined, remedy: undefined })).toMatchObject(general);
    const own = { summary, severity: 'error', remedy: 'Resize it.', unwaivable: true } as const;
    expect(problemOf('cpu-low', own)).toMatchObject(own);
  });

  test('for an error', () => {
    expect(new NodejoinError(summary, { code: 'busy' }).remedy).toBe(catalogue.busy.remedy);
  });

  test('an id that cannot be skipped stays so, however its problem is made', () => {
    expect(problemOf('etcd-data', { summary, unwaivable: false }).unwaivable).toBe(true);
    expect(problemFrom(new NodejoinError(summary, { code: 'host-key-unconfirmed' })).unwaivable).toBe(true);
  });
});
