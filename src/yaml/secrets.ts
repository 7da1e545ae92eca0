// The secrets of a YAML file, and the slips by which YAML reads one as something else.
import type { FindingId } from '../findings/catalogue.js';
import { namesSecret } from '../util/spot-secrets.js';
import type { Source } from './source.js';
import type { Mapping, Pair, Scalar, Value, YamlDocument } from './tree.js';

/** Each value once, however many aliases stand for it. */
function valuesIn(documents: YamlDocument[]): Value[] {
  const found = new Set(documents.map(({ root }) => root));
  for (const value of found) if (value.kind !== 'scalar') for (const slot of value.slots) found.add(slot.value);
  return [...found];
}

/** Every scalar that stands under a key, alone or in a list. */
export function settingsIn(documents: YamlDocument[]): { name: string; value: Scalar }[] {
  const pairs = valuesIn(documents).flatMap((value) => (value.kind === 'map' ? value.slots : []));
  return pairs.flatMap(({ key, value }) =>
    (value.kind === 'list' ? value.slots.map((slot) => slot.value) : [value]).flatMap((item) =>
      item.kind === 'scalar' ? [{ name: key.text, value: item }] : [],
    ),
  );
}

type Slip = [message: string, remedy: string];

// An anchor, a tag or a comment, unless a quoted value follows.
const startsWithSign = /^ *:[ \t]+(?:[&!](?!\S+ +["'])|(?:[|>][-+\d]*)?#[!-~])/;
const needsQuotes = 'Put the whole value in quotes.';

function slipAt({ text }: Source, map: Mapping, { key, value }: Pair, next: Pair | undefined): Slip | undefined {
  const afterKey = (pair: Pair): string => text.slice(pair.key.end, pair.key.end + 200);
  const lacksColon = (pair: Pair | undefined): boolean => pair !== undefined && !/^\s*:/.test(afterKey(pair));

  const glued = /^([\w-]+)[=:：\s]/.exec(key.text)?.[1];
  if (glued && key.plain && value.kind === 'scalar' && namesSecret(glued)) {
    return [`No plain colon and space follow ${glued}.`, `Write "${glued}: " and then its value.`];
  }
  const isBare = value.kind === 'scalar' && value.plain;
  if (isBare && /^(name|user|username|host|port|\w*address)$/i.test(key.text) && /[\s，]passw/i.test(value.text)) {
    return [`The password has run into the value of ${key.text}.`, 'Make it a key of its own: "password: ".'];
  }
  // A webhook's address is a secret too.
  if (!namesSecret(key.text) && key.text !== 'url') return undefined;
  if (value.kind === 'map' && lacksColon(value.slots[0])) {
    return [`YAML reads the braces in the value of ${key.text} as a map.`, needsQuotes];
  }
  const isEmpty = value.kind === 'scalar' && value.text === '';
  if (isEmpty && startsWithSign.test(text.slice(key.end, key.end + 200))) {
    return [`YAML reads ${key.text} as empty, because of the sign that its value starts with.`, needsQuotes];
  }
  if (isBare && map.flow && lacksColon(next)) {
    const remedy = `${needsQuotes} If the next key follows the comma, give that a colon and a space.`;
    return [`A comma ends the value of ${key.text}, and what follows it is no key.`, remedy];
  }
  return undefined;
}

/** Runs before any other check of a file, since those would quote the stray part as a key. */
export function refuseMisreadSecrets(source: Source, documents: YamlDocument[], code: FindingId): void {
  for (const map of valuesIn(documents)) {
    if (map.kind !== 'map') continue;
    map.slots.forEach((pair, index) => {
      const slip = slipAt(source, map, pair, map.slots[index + 1]);
      if (slip) throw source.invalid(pair.start, code, ...slip);
    });
  }
}

/** Inside `{ }`, a secret that starts a comment takes the closing brace with it, and the parser fails further down. */
export function secretReadAsComment(text: string): number | undefined {
  const comments = text.matchAll(/^[^#\n]{0,2000}?[{,] *([\w-]+): +#\S/gm);
  return [...comments].find(([, name = '']) => namesSecret(name))?.index;
}
