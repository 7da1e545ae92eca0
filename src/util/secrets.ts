// Masks secrets in text. A password such as `vagrant` is also a name and a part of paths, and to mask it there would
// both spoil the text and tell the reader what it is. So the commoner a secret, the surer its place has to be.
import { spansOf, spellingsOf, type Span, type Spellings } from './secret-spellings.js';

export const mask = '[redacted]';

/** The group is the token's id, which is no secret. */
export const joinToken = /\b([a-z0-9]{6})\.[a-z0-9]{16}\b/g;

const secrets = new Map<string, Spellings>();

// It starts with the words that a cluster's programs print all the time.
const names = new Set([
  'admin root user password secret token default local test redacted',
  'kubernetes kubesphere kubekey kubeadm kubelet nodejoin cluster config master worker server host',
  'docker containerd registry harbor jenkins linux centos ubuntu debian redhat',
]);
let shown: { text: string; words: Set<string> } | undefined;

// Secrets that nodejoin never sees on their own, only inside another program's output.
const secretPatterns: [RegExp, string][] = [
  // A host name can start like a token.
  [new RegExp(`${joinToken.source}(?!\\.[a-z])`, 'g'), mask],
  [/(certificate[- ]?key[":=\s]*)[0-9a-f]{64}/gi, `$1${mask}`],
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g, mask],
  [/((?:client-key-data|token-secret)"?: *)\S+/g, `$1${mask}`],
  [/(:\/\/[^\s/:@]+:)[^\s/@]+@/g, `$1${mask}@`],
  [/\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/g, mask],
];

const plainWord = /^(.{1,5}|[A-Z]?[a-z]{1,12}|[A-Z]{1,12}|\d{1,12})$/;
const label =
  /(?:(?:passw(?:or)?d|passphrase|secret|token|密码)(?: for \S+:|\\*["']?\s?[:：= ])|(?:pass|pwd?|key)\\*["']?[:=]|Bearer |\blogin\b.* -p )\s*\\*["']?$/i;

/** Call this wherever a password, passphrase or token first enters the process. */
export function rememberSecret(secret: string | undefined): void {
  if (!secret) return;
  // Output is read by the line, so a key's lines are secrets of their own.
  const pieces = secret.match(/.{1,500}/g) ?? [];
  const telling = pieces.map((piece) => piece.trim()).filter((piece) => piece.length >= 8 && !/^-----/.test(piece));
  // A shell drops the blanks around a value that it echoes.
  const whole = secret.length <= 500 ? [secret, secret.trim()] : [];
  for (const text of [...whole, ...(pieces.length > 1 ? telling : [])]) {
    if (text && !secrets.has(text)) secrets.set(text, spellingsOf(text));
  }
}

/** Names and paths that are shown in any case. A secret that is part of one is masked only after a label. */
export function rememberNames(...more: (string | undefined)[]): void {
  for (const name of more) if (name) names.add(name);
  shown = undefined;
}

function isPartOfName(secret: string): boolean {
  shown ??= { text: [...names].join('\0'), words: new Set([...names].flatMap((name) => name.split(/\W+/))) };
  // A plain word is never masked inside a longer one, so only the same word counts.
  return /^\w+$/.test(secret) && plainWord.test(secret) ? shown.words.has(secret) : shown.text.includes(secret);
}

function isSecretAt(text: string, [start, end]: Span, secret: string, isQuoted: (before: string) => boolean): boolean {
  const isName = secret.length < 4 || isPartOfName(secret);
  if (!isName && !plainWord.test(secret)) return true;
  const [before, after] = [text.slice(Math.max(0, start - 500), start), text.slice(end, end + 2)];
  if (after.startsWith('@') && /:\/\/[^\s/:]+:$/.test(before)) return true;
  if (/^([\w/]|[.@-]\w)/.test(after)) return false;
  return label.test(before.slice(-100)) || (!isName && !/([\w/]|\w[.@-])$/.test(before) && isQuoted(before));
}

function masked(text: string, spans: Span[]): string {
  let [result, copied] = ['', 0];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= copied) result += text.slice(copied, start) + mask;
    copied = Math.max(copied, end);
  }
  return result + text.slice(copied);
}

function withoutSecrets(text: string, isQuoted: (before: string) => boolean): string {
  const spans = [...secrets].flatMap(([secret, spellings]) => {
    const { written, encoded } = spansOf(text, spellings);
    return [...written.filter((span) => isSecretAt(text, span, secret, isQuoted)), ...encoded];
  });
  return secretPatterns.reduce((result, pattern) => result.replace(...pattern), masked(text, spans));
}

/** For what other programs print. */
export function redact(text: string): string {
  return withoutSecrets(text, () => true);
}

/** For nodejoin's own sentences, which quote other programs only after a colon. */
export function redactProse(text: string): string {
  return withoutSecrets(text, (before) => before.slice(before.lastIndexOf('\n') + 1).includes(': '));
}

/** Masks these values wherever they stand, for a text that is likely to repeat them. */
export function redactValues(text: string, values: string[]): string {
  const found = values.filter(Boolean).map((value) => spansOf(text, spellingsOf(value)));
  const spans = found.flatMap(({ written, encoded }) => [...written, ...encoded]);
  return redact(masked(text, spans));
}
