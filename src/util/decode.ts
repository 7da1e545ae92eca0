import { isUtf8 } from 'node:buffer';
import type * as Detector from 'jschardet';

/** One encoding for the whole file, by the name that `TextDecoder` knows. */
export function encodingOf(bytes: Buffer): string {
  // The detector costs each run a tenth of a second and 50 MB, which plain UTF-8 is spared.
  if (isUtf8(bytes) && !bytes.includes(0)) return 'utf-8';
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { chardet } = require('jschardet') as typeof Detector;
  const labels: Record<string, string> = {
    'utf-8': 'utf-8',
    'utf-8-sig': 'utf-8',
    'utf-16': bytes[0] === 0xfe ? 'utf-16be' : 'utf-16le',
    'utf-16-le': 'utf-16le',
    'utf-16-be': 'utf-16be',
    gb18030: 'gb18030',
    // As a candidate of its own, Latin-1 would beat GBK wherever a few Chinese words stand among English keys.
    ascii: 'latin1',
  };
  const options = { includeEncodings: Object.keys(labels), noMatchEncoding: 'ascii', compatNames: false };
  return labels[chardet.detect(bytes, options).encoding ?? ''] ?? 'latin1';
}

/** An operator's file as text with LF line endings, however it was saved. */
export function decodeText(bytes: Buffer): string {
  return withPlainEndings(new TextDecoder(encodingOf(bytes)).decode(bytes)).replaceAll('\r\n', '\n');
}

/** Keeps every offset. A lone CR reads as LF, and DOS editors end a file with Ctrl-Z. */
export function withPlainEndings(text: string): string {
  // eslint-disable-next-line no-control-regex
  return text.replace(/\r(?!\n)/g, '\n').replace(/\x1a$/, ' ');
}
