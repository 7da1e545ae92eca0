import { structuredPatch } from 'diff';
import type { KubeKeyConfig } from '../model/kubekey.js';
import { mask, redactProse } from '../util/secrets.js';
import { layoutOf } from './layout.js';
import { secretScalars } from './secrets.js';

// Entries that were commented out keep their passwords, and people note them in comments.
const secretInComment = /(#.*?(?:passw\w*|pwd|secret|token|private_?key(?:_content)?\b|密码)["']?\s*[:：=]?\s*)\S.*/i;
const keyInComment = /(#\s*)[\w+/=]{40,}/;

function sideOf(config: KubeKeyConfig): { real: string; shown: string[] } {
  const { reader, documents } = layoutOf(config);
  const { text } = reader.source;
  const secrets = secretScalars(documents);
  let [masked, copied] = ['', 0];
  for (const { start, end } of secrets.sort((a, b) => a.start - b.start)) {
    masked += text.slice(copied, start) + text.slice(start, end).replace(/\S.*/g, mask);
    copied = end;
  }
  const shown = (masked + text.slice(copied)).split(/\r?\n/);
  return { real: `${text.replaceAll('\r\n', '\n').replace(/\n$/, '')}\n`, shown };
}

/** The changed lines, numbered, with a line of context on each side and no secrets. Empty if nothing changed. */
export function configDiff(before: KubeKeyConfig, after: KubeKeyConfig): string {
  const [old, now] = [sideOf(before), sideOf(after)];
  const width = String(Math.max(old.shown.length, now.shown.length)).length;
  const hunks = structuredPatch('', '', old.real, now.real, '', '', { context: 1 }).hunks.map((hunk) => {
    let [oldLine, newLine] = [hunk.oldStart, hunk.newStart];
    return hunk.lines.map(([sign]) => {
      const [side, number] = sign === '-' ? [old, oldLine] : [now, newLine];
      if (sign !== '+') oldLine++;
      if (sign !== '-') newLine++;
      const line = (side.shown[number - 1] ?? '')
        .replace(secretInComment, `$1${mask}`)
        .replace(keyInComment, `$1${mask}`);
      return `${sign} ${String(number).padStart(width)}  ${redactProse(line)}`.trimEnd();
    });
  });
  return hunks.map((lines) => lines.join('\n')).join('\n  ...\n');
}
