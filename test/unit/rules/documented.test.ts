import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clusterRules, hostRules } from '../../../src/rules/index.js';

const root = join(import.meta.dirname, '../../..');

// The ways in which the source gives a finding or an error its id.
const spellings = [
  // An action has an id too, but goes on to a step, or a test of it, where a finding has a remedy.
  /\bid: '([a-z]+(?:-[a-z0-9]+)+)'(?!(?:(?!remedy)[^]){0,400}?\b(?:step|isMade):)/g,
  /\b(?:code|finding): '(?!custom')([a-z]+(?:-[a-z0-9]+)*)'/g,
  /\b(?:failure|problem|problemOf|blocking|problem|refusal|warning|unreadable)\(\s*'([a-z]+(?:-[a-z0-9]+)+)'/g,
];

test('every finding and error id has a row in docs/findings.md', () => {
  const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    // The ids in verify/probes name probes, not findings.
    .filter((file) => file.endsWith('.ts') && !file.startsWith('verify/probes/'))
    .map((file) => readFileSync(join(root, 'src', file), 'utf8'));
  const ids = new Set([
    ...[...hostRules, ...clusterRules].map(({ id }) => id),
    ...sources.flatMap((source) => spellings.flatMap((spelling) => [...source.matchAll(spelling)].map(([, id]) => id))),
  ]);
  expect([...ids]).toEqual(expect.arrayContaining(['clock-skew', 'stale-bridge', 'ssh-auth', 'overlay-blocked']));

  const firstCells =
    readFileSync(join(root, 'docs/findings.md'), 'utf8')
      .match(/^\|[^|]*\|/gm)
      ?.join('') ?? '';
  expect([...ids].filter((id) => !firstCells.includes(`\`${id}\``))).toEqual([]);
});
