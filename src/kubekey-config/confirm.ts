import { isDeepStrictEqual } from 'node:util';
import { hasCode, invalidInput } from '../model/errors.js';
import type { ConfigHost, KubeKeyConfig } from '../model/kubekey.js';
import { blockLines, draftOf } from '../yaml/emit.js';
import type { Value } from '../yaml/tree.js';
import { groupLists, layoutOf, type Layout } from './layout.js';
import { parseKubeKeyConfig } from './parse.js';
import { namesIn } from './ranges.js';

/** Everything that a config says, free of how it is laid out. */
export interface Meaning {
  hosts: Map<string, Partial<ConfigHost>>;
  /** Groups that have members. */
  groups: Map<string, string[]>;
  rest: string;
}

function restOf({ reader, documents, main }: Layout): string {
  const edited = new Set<Value | undefined>(
    ['hosts', 'roleGroups', 'groups'].map((key) => reader.at(main.root, 'spec', key)),
  );
  const spec = reader.at(main.root, 'spec');
  const settings = spec?.kind === 'map' ? [...spec.pairs.values()].filter(({ value }) => !edited.has(value)) : [];
  const others = documents.filter((document) => document !== main).map(({ root }) => root);
  return [...settings.map(({ value }) => value), ...others].flatMap((value) => blockLines(draftOf(value))).join('\n');
}

export function meaningOf(config: KubeKeyConfig): Meaning {
  const layout = layoutOf(config);
  const groups = new Map<string, string[]>();
  for (const [group, list] of groupLists(layout)) {
    const entries = list?.kind === 'list' ? list.slots : [];
    const names = entries.flatMap(({ value }) => (value.kind === 'scalar' ? [...namesIn(layout.reader, value)] : []));
    if (names.length > 0) groups.set(group, names);
  }
  // A key that ends the file gains a final newline from the line after it, and is the same key.
  const hosts = config.hosts.map((host) => ({ ...host, privateKey: host.privateKey?.trimEnd(), line: 0, roles: [] }));
  return { hosts: new Map(hosts.map((host) => [host.name, host])), groups, rest: restOf(layout) };
}

/** The config that edited bytes hold, provided that they say what was intended and nothing else. */
export function confirmed(before: KubeKeyConfig, bytes: Buffer, intended: Meaning): KubeKeyConfig {
  let cause = 'another part of the file would change with it';
  try {
    const after = parseKubeKeyConfig({ path: before.path, bytes });
    const { hosts, groups, rest } = meaningOf(after);
    const holds = ([name, fields]: [string, Partial<ConfigHost>]): boolean =>
      isDeepStrictEqual({ ...hosts.get(name), ...fields }, hosts.get(name));
    const sameHosts = hosts.size === intended.hosts.size && [...intended.hosts].every(holds);
    if (sameHosts && isDeepStrictEqual(groups, intended.groups) && rest === intended.rest) {
      return { ...after, kkConfigPath: before.kkConfigPath, settings: before.settings };
    }
  } catch (error) {
    if (!hasCode(error, 'yaml-invalid')) throw error;
    cause = 'the result would not be valid YAML';
  }
  const { reader, main } = layoutOf(before);
  throw invalidInput(`The config cannot be edited safely as it is laid out: ${cause}.`, {
    code: 'config-not-editable',
    file: before.path,
    line: reader.source.lineAt(reader.at(main.root, 'spec', 'hosts')?.start ?? 0),
  });
}
