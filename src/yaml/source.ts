import { LineCounter } from 'yaml';
import type { FindingId } from '../findings/catalogue.js';
import { invalidInput, type NodejoinError } from '../model/errors.js';
import { encodingOf, withPlainEndings } from '../util/decode.js';

/** Replaces the characters from `start` up to `end`. The new text is ASCII, which every encoding here can hold. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** A text file as people save it (UTF-8, UTF-16, GBK or Latin-1; any line ending), editable without re-encoding it. */
export class Source {
  /** Without the byte order mark. A lone CR reads as LF. */
  readonly text: string;
  /** The line ending that new lines get. */
  readonly eol: string;
  private readonly encoding: string;
  private readonly markLength: number;
  private readonly lines = new LineCounter();

  constructor(
    readonly path: string,
    readonly bytes: Buffer,
  ) {
    this.encoding = encodingOf(bytes);
    const decoded = new TextDecoder(this.encoding, { ignoreBOM: true }).decode(bytes);
    this.markLength = decoded.startsWith('\ufeff') ? 1 : 0;
    this.eol = /\r\n|\n|\r/.exec(decoded)?.[0] ?? '\n';
    this.text = withPlainEndings(decoded.slice(this.markLength));
    for (const { index } of `\n${this.text}`.matchAll(/\n/g)) this.lines.addNewLine(index);
  }

  lineAt(offset: number): number {
    return this.lines.linePos(offset).line;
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
    const decoder = new TextDecoder(this.encoding, { ignoreBOM: true });
    let [characters, bytes, copied] = [-this.markLength, 0, 0];
    const advance = (offset: number): number => {
      while (characters < offset && bytes < this.bytes.length) {
        // Half of the way at a time, since a byte that ends a sequence can give two characters.
        const piece = this.bytes.subarray(bytes, (bytes += Math.ceil((offset - characters) / 2)));
        characters += decoder.decode(piece, { stream: true }).length;
      }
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
