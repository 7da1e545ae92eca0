/* eslint-disable @typescript-eslint/no-require-imports -- these libraries are slow to load, and seldom needed */
import { stripVTControlCharacters } from 'node:util';
import type * as Measurer from 'fast-string-width';
import type * as Wrapper from 'fast-wrap-ansi';
import picocolors from 'picocolors';

export interface Style {
  color: ReturnType<typeof picocolors.createColors>;
  /** Columns to wrap at. A pipe is not wrapped, so that one finding stays one line for grep. */
  width: number;
}

export const plainStyle: Style = { color: picocolors.createColors(false), width: Infinity };

export function styleFor(stream: NodeJS.WriteStream): Style {
  const isTerminal = Boolean(stream.isTTY) && process.env.TERM !== 'dumb';
  return {
    color: picocolors.createColors(isTerminal && !process.env.NO_COLOR),
    width: isTerminal ? Math.max(60, Math.min(stream.columns || 100, 120)) : Infinity,
  };
}

/** Text from hosts and logs must not be able to drive the operator's terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : (require('fast-string-width') as typeof Measurer).default(text);
}

/** `text` after `lead`, with later lines indented to match. */
export function hanging(lead: string, text: string, { width }: Style): string[] {
  const indent = widthOf(lead);
  const lines = text.split('\n').flatMap((paragraph) => {
    if (indent + widthOf(paragraph) <= width) return paragraph;
    const { wrapAnsi } = require('fast-wrap-ansi') as typeof Wrapper;
    // Chinese has no spaces to break at. Elsewhere a long word is a path or an address, and stays whole to be copied.
    const hard = /\p{Script=Han}/u.test(paragraph);
    return wrapAnsi(paragraph, width - indent, { hard, trim: !paragraph.startsWith(' ') }).split('\n');
  });
  return lines.map((line, index) => `${index === 0 ? lead : ' '.repeat(indent)}${line}`.trimEnd());
}

/** Aligned columns. Cells may be coloured. */
export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)))
      .join('  ')
      .trimEnd(),
  );
}
