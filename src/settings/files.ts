import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { FindingId } from '../findings/catalogue.js';
import { invalidInput, NodejoinError } from '../model/errors.js';
import { parseYaml } from '../yaml/parse.js';
import { readInputFile } from '../yaml/read-file.js';
import { refuseMisreadSecrets } from '../yaml/secrets.js';
import { Source } from '../yaml/source.js';
import { isNull, repeatedPair, type Value } from '../yaml/tree.js';

export function resolvePath(folder: string, path: string): string {
  return path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(folder, path);
}

export type KeyPath = readonly PropertyKey[];

// In these maps the keys are the operator's, and an empty value is a value.
const freeMaps = ['labels', 'vars', 'env'];

/** An inventory or a playbook, with every scalar as text, and able to say where each value stands. */
export class SettingsFile {
  readonly folder: string;
  readonly data: unknown;
  private readonly source: Source;
  private readonly root: Value;

  constructor(
    readonly path: string,
    readonly kind: 'inventory' | 'playbook',
  ) {
    this.folder = dirname(path);
    this.source = new Source(path, readInputFile(path, `the ${kind}`));
    const documents = parseYaml(this.source);
    refuseMisreadSecrets(this.source, documents, `${kind}-invalid`);
    const [first, second] = documents.filter(({ root }) => !isNull(root));
    if (!first) throw this.invalidAt(0, `The ${kind} is empty.`, 'Start it with the line "version: 1".');
    if (second) throw this.invalidAt(second.root.start, `The ${kind} has a second document.`, 'Remove the --- line.');
    this.root = first.root;
    this.data = this.plain(this.root, false);
  }

  /** A path in this file, made absolute. */
  resolve(path: string): string;
  resolve(path: string | undefined): string | undefined;
  resolve(path: string | undefined): string | undefined {
    return path === undefined ? undefined : resolvePath(this.folder, path);
  }

  /** The line of the key or item at a path, or of the nearest one above it that exists. */
  line(path: KeyPath): number {
    let [value, offset] = [this.root, this.root.start];
    for (const key of path) {
      const slot =
        value.kind === 'map'
          ? value.pairs.get(String(key))
          : value.kind === 'list'
            ? value.slots[Number(key)]
            : undefined;
      if (!slot) break;
      [value, offset] = [slot.value, slot.start];
    }
    return this.source.lineAt(offset);
  }

  invalid(path: KeyPath, message: string, remedy: string, code: FindingId = `${this.kind}-invalid`): NodejoinError {
    return invalidInput(message, { code, remedy, file: this.path, line: this.line(path) });
  }

  /** Gives an error that has no place of its own the line of this path. */
  at<T>(path: KeyPath, task: () => T): T {
    try {
      return task();
    } catch (error) {
      if (!(error instanceof NodejoinError) || error.line !== undefined) throw error;
      throw this.invalid(path, error.message, error.remedy, error.code === 'value-invalid' ? undefined : error.code);
    }
  }

  private invalidAt(offset: number, message: string, remedy: string): NodejoinError {
    return this.source.invalid(offset, `${this.kind}-invalid`, message, remedy);
  }

  private plain(value: Value, free: boolean): unknown {
    if (value.kind === 'scalar') return value.text;
    if (value.kind === 'list') return value.slots.map((slot) => this.plain(slot.value, false));
    const repeated = repeatedPair(value);
    if (repeated) throw this.invalidAt(repeated.start, `${repeated.key.text} appears twice.`, 'Keep one of the two.');
    // As in { NO_PROXY: a,b }, where b becomes a key.
    const cut = value.slots.find((pair, index) => {
      const next = value.slots[index + 1];
      return next?.start === pair.end + 1 && value.flow && next.end === next.key.end && !/[:：]\D/.test(next.key.text);
    });
    if (cut) {
      throw this.invalidAt(cut.start, `A comma ends the value of ${cut.key.text}.`, 'Put the whole value in quotes.');
    }
    // Keys that start with x- only hold anchors.
    const pairs = [...value.pairs].filter(([key]) => value !== this.root || !key.startsWith('x-'));
    // A key with nothing under it but commented-out lines is not set.
    return Object.fromEntries(
      pairs.map(([key, pair]) => [
        key,
        !free && isNull(pair.value) ? undefined : this.plain(pair.value, freeMaps.includes(key)),
      ]),
    );
  }
}
