// The ways in which a secret comes back in output. kk, for one, escapes it for a shell, quotes that command in its log,
// and sends whole files as base64.

export type Span = [start: number, end: number];

export interface Spellings {
  /** The secret itself, with any of its signs escaped for a shell, JSON, a URL or HTML. */
  written: RegExp;
  /** What every base64 text that holds the secret contains. */
  encoded: RegExp | undefined;
}

const escapes: Record<string, string> = {
  "'": String.raw`'\\{1,4}''|'"'"'|''|&apos;`,
  '"': '&quot;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  ' ': String.raw`\+`,
  '\n': String.raw`\\{1,4}n`,
  '\t': String.raw`\\{1,4}t`,
};

const inEitherCase = (hex: string): string => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

function signPattern(sign: string): string {
  if (sign.startsWith('\\')) return String.raw`(?:\\{${sign.length},${sign.length * 8}}|(?:%5[cC])+)`;
  const units = sign.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
  const forms = [
    escapes[sign],
    `&#${sign.codePointAt(0)};`,
    inEitherCase(Buffer.from(sign).toString('hex').replace(/../g, '%$&')),
    units.map((unit) => String.raw`\\{1,4}u${inEitherCase(unit)}`).join(''),
    String.raw`\\{0,7}` + units.map((unit) => `\\u${unit}`).join(''),
  ];
  return `(?:${forms.filter(Boolean).join('|')})`;
}

/** Base64 spells three bytes at a time, so there is one spelling for each place at which the secret can start. */
function base64Cores(secret: string): string[] {
  return [0, 1, 2].map((lead) => {
    const bytes = Buffer.from(' '.repeat(lead) + secret);
    return bytes.toString('base64').slice(Math.ceil((lead * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

export function spellingsOf(secret: string): Spellings {
  // Anything shorter turns up by chance.
  const cores = base64Cores(secret).filter((core) => core.length >= 6);
  return {
    written: new RegExp(secret.replace(/\\+|\W/gu, signPattern), 'g'),
    encoded: cores.length > 0 ? new RegExp(`(?:${cores.join('|').replaceAll('+', '\\+')})[\\w+/]*=*`, 'g') : undefined,
  };
}

function matchesOf(text: string, pattern: RegExp | undefined): Span[] {
  if (!pattern || text.search(pattern) < 0) return [];
  return Array.from(text.matchAll(pattern), ({ 0: found, index }) => [index, index + found.length]);
}

export function spansOf(text: string, { written, encoded }: Spellings): Record<keyof Spellings, Span[]> {
  const wholeRun = ([start, end]: Span): Span => {
    while (/[\w+/]/.test(text[start - 1] ?? '')) start--;
    return [start, end];
  };
  return { written: matchesOf(text, written), encoded: matchesOf(text, encoded).map(wholeRun) };
}
