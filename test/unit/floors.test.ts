import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, it } from 'vitest';

// The project's own config, without the types that only a file on the disk can have.
const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });

async function complaints(filePath: string, code: string) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.filter(({ ruleId, fatal }) => fatal || ruleId === 'nodejoin/floors').map(({ message }) => message);
}

it.each([
  "import { a } from '../../commands/add.js';",
  "import type { A } from '../../commands/add.js';",
  "import script from '../../commands/hook.sh';",
  "export { a } from '../../commands/add.js';",
  "export * from '../../commands/add.js';",
  "await import('../../commands/add.js');",
  "type A = import('../../commands/add.js').A;",
])('refuses an upward import: %s', { timeout: 60_000 }, async (code) => {
  expect(await complaints('src/host/facts/new.ts', code)).toEqual([
    'host may not import from commands, which is not below it.',
  ]);
});

it('allows imports from below, from the same folder and from libraries', async () => {
  const code = "import '../../util/text.js'; import '../bastion.js'; import 'yaml';";
  expect(await complaints('src/host/facts/new.ts', code)).toEqual([]);
});

it('refuses a folder that has no floor, and imports from it', async () => {
  expect(await complaints('src/attic/new.ts', '')).toEqual([expect.stringContaining('Give attic a place')]);
  expect(await complaints('src/cli/new.ts', "import '../attic/new.js';")).toHaveLength(1);
});

it('refuses a phase that takes the report', async () => {
  const code = "import type { HostReport } from '../../model/report.js';";
  const [{ messages }] = await eslint.lintText(code, { filePath: 'src/workflow/phases/new.ts' });
  expect(messages.map(({ ruleId }) => ruleId)).toContain('no-restricted-imports');
});
