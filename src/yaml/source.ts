import { isUtf8 } from 'node:buffer';
import type { FindingId } from '../findings/catalogue.js';
import { invalidInput, type NodejoinError } from '../model/errors.js';

/** Replaces the characters from `start` up to `end`. The new text is ASCII, which every encoding here can hold. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'legacy';

function sniff(bytes: Buffer): { encoding: Encoding; bom: number } {
  const [first, second, third] = bytes;
  if (first === 0xff && second === 0xfe) return { encoding: 'utf-16le', bom: 2 };
  if (first === 0xfe && second === 0xff) return { encoding: 'utf-16be', bom: 2 };
  if (first && second === 0) return { encoding: 'utf-16le', bom: 0 };
  if (first === 0 && second) return { encoding: 'utf-16be', bom: 0 };
  const bom = first === 0xef && second === 0xbb && third === 0xbf ? 3 : 0;
  return { encoding: isUtf8(bytes) ? 'utf-8' : 'legacy', bom };
}

/** A file that several editors have touched can mix encodings, so each line is judged alone. */
function encodingOfLine(line: Buffer): string {
  if (isUtf8(line)) return 'utf-8';
  try {
    const text = new TextDecoder('gb18030', { fatal: true }).decode(line);
    // An accented Latin letter and the letter after it also form a valid, though rare, GBK character.
    const loneHighBytes = !/[\x80-\xff]{2}/.test(line.toString('latin1'));
    return loneHighBytes && /[a-z][^\0-\x7f]/i.test(text) ? 'latin1' : 'gb18030';
  } catch {
    return 'latin1';
  }
}

function byteLines(bytes: Buffer): Buffer[] {
  return bytes
    .toString('latin1')
    .split(/(?<=[\r\n])/)
    .map((line) => Buffer.from(line, 'latin1'));
}

function decodeLine(line: Buffer): string {
  return new TextDecoder(encodingOfLine(line), { ignoreBOM: true }).decode(line);
}

function legacyByteOffset(body: Buffer, offset: number): number {
  let [bytes, characters] = [0, 0];
  for (const line of byteLines(body)) {
    const { length } = decodeLine(line);
    if (characters + length > offset) {
      const decoder = new TextDecoder(encodingOfLine(line), { ignoreBOM: true });
      for (let at = 0; characters < offset; at++, bytes++) {
        characters += decoder.decode(line.subarray(at, at + 1), { stream: true }).length;
      }
      break;
    }
    bytes += line.length;
    characters += length;
  }
  return bytes;
}

/** A text file as people save it (UTF-8, UTF-16, GBK or Latin-1; any line ending), editable without re-encoding it. */
export class Source {
  /** Without the byte order mark. A lone CR reads as LF. */
  readonly text: string;
  /** The line ending that new lines get. */
  readonly eol: string;
  private readonly encoding: Encoding;
  private readonly bom: number;
  private readonly decoded: string;
  private lineStarts: number[] | undefined;

  constructor(
    readonly path: string,
    readonly bytes: Buffer,
  ) {
    ({ encoding: this.encoding, bom: this.bom } = sniff(bytes));
    const body = bytes.subarray(this.bom);
    this.decoded =
      this.encoding === 'legacy'
        ? byteLines(body).map(decodeLine).join('')
        : new TextDecoder(this.encoding, { ignoreBOM: true }).decode(body);
    this.eol = /\r\n|\n|\r/.exec(this.decoded)?.[0] ?? '\n';
    // These keep every offset. DOS editors end a file with Ctrl-Z.
    // eslint-disable-next-line no-control-regex
    this.text = this.decoded.replace(/\r(?!\n)/g, '\n').replace(/\x1a$/, ' ');
  }

  lineAt(offset: number): number {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)];
    let [low, high] = [0, this.lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
  }

  /** Where the line's ending begins. */
  lineEnd(offset: number): number {
    const newline = this.text.indexOf('\n', offset);
    if (newline < 0) return this.text.length;
    return this.text[newline - 1] === '\r' ? newline - 1 : newline;
  }

  column(offset: number): number {
    return offset - this.lineStart(offset);
  }

  /** The error for bad input at an offset of this file. */
  invalid(offset: number, code: FindingId, message: string, remedy: string): NodejoinError {
    return invalidInput(message, { code, remedy, file: this.path, line: this.lineAt(offset) });
  }

  /** The file's bytes after the splices, in which LF stands for the file's line ending. Equal starts keep their order. */
  spliced(splices: Splice[]): Buffer {
    const parts: Buffer[] = [];
    let [characters, bytes, copied] = [0, this.bom, 0];
    const advance = (offset: number): number => {
      if (this.encoding === 'legacy') return this.bom + legacyByteOffset(this.bytes.subarray(this.bom), offset);
      bytes += this.encode(this.decoded.slice(characters, offset)).length;
      characters = offset;
      return bytes;
    };
    for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      parts.push(this.bytes.subarray(copied, advance(start)), this.encode(text.replaceAll('\n', this.eol)));
      copied = advance(end);
    }
    return Buffer.concat([...parts, this.bytes.subarray(copied)]);
  }

  encode(text: string): Buffer {
    if (this.encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
    return Buffer.from(text, this.encoding === 'utf-16le' ? 'utf16le' : 'utf8');
  }
}

/** A file's text with LF line endings, however it was saved. */
export function decodeText(bytes: Buffer): string {
  return new Source('', bytes).text.replaceAll('\r\n', '\n');
}
