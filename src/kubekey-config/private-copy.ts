import type { KubeKeyConfig, NewWorker } from '../model/kubekey.js';
import { blockLines, draftOf, quoted, scalar, type Draft } from '../yaml/emit.js';
import { isNull, itemsOf, textOf, type Value } from '../yaml/tree.js';
import { sortWorkers } from './add.js';
import { hostFields, loginFields, setField, type Field } from './entry.js';
import { groupLists, layoutOf, type Layout } from './layout.js';
import { namesIn } from './ranges.js';

export type EntryLogin = Pick<NewWorker, 'port' | 'user' | 'password' | 'privateKey' | 'privateKeyPath'>;

export interface CopyOptions {
  /** The listed hosts that kk may see. */
  keep: string[];
  /** Workers to join. For one that is listed already, these fields beat those of its entry. */
  add: NewWorker[];
  logins?: Record<string, EntryLogin>;
  /** Hosts whose `labels` kk is not to see. */
  withoutLabels?: string[];
}

type DraftMap = Map<string, Draft>;

function mapDraft(value: Value | undefined): DraftMap {
  const draft = value && draftOf(value);
  return draft instanceof Map ? draft : new Map<string, Draft>();
}

/** Sets a key in place of any spelling of it that kk 2 and 3 would also read. */
function replaceKey(map: DraftMap, key: string, value: Draft | undefined): void {
  const same = [...map.keys()].filter((other) => other.replaceAll('"', '').toLowerCase() === key.toLowerCase());
  for (const other of same) if (other !== key || value === undefined) map.delete(other);
  if (value !== undefined) map.set(key, value);
}

/** Keys unquoted where they can be, so that a field is found under one spelling. */
function normalised(draft: Draft): Draft {
  if (!(draft instanceof Map)) return Array.isArray(draft) ? draft.map(normalised) : draft;
  const bare = (key: string): string => (/^"[\w./-]+"$/.test(key) ? scalar(key.slice(1, -1)) : key);
  return new Map([...draft].map(([key, value]) => [bare(key), normalised(value)]));
}

function setFields(entry: DraftMap, fields: Field[]): void {
  for (const [path, value] of fields) {
    if (value === undefined) continue;
    if (path.length === 1 && !entry.has(path[0] ?? '')) replaceKey(entry, path[0] ?? '', undefined);
    const keys = path.map((key) => scalar(key));
    setField(entry, keys, typeof value === 'number' ? String(value) : quoted(value));
  }
}

function listedEntries({ reader, main }: Layout): [string, Value][] {
  const hosts = reader.at(main.root, 'spec', 'hosts');
  if (hosts?.kind === 'map') return [...hosts.pairs].map(([name, { value }]) => [name, value]);
  return itemsOf(hosts).map((entry) => [textOf(reader.at(entry, 'name')) ?? '', entry]);
}

function copyEntries(layout: Layout, config: KubeKeyConfig, kept: Set<string>, options: CopyOptions): Draft {
  const { format } = config;
  const entries = new Map(
    listedEntries(layout)
      .filter(([name]) => kept.has(name))
      .map(([name, value]) => [name, normalised(mapDraft(value)) as DraftMap]),
  );
  for (const worker of options.add) if (!entries.has(worker.name)) entries.set(worker.name, new Map());
  const added = new Map(options.add.map((worker) => [worker.name, worker]));
  const logins = new Map(Object.entries(options.logins ?? {}));
  const listed = new Map(config.hosts.map((host) => [host.name, host]));
  for (const [name, entry] of entries) {
    const [worker, login, host] = [added.get(name), logins.get(name), listed.get(name)];
    // A key's text beats a key's path in kk, so a new path must blank it.
    if (host?.privateKey && (login ?? worker)?.privateKeyPath)
      setFields(entry, loginFields(format, { privateKey: '' }));
    if (worker) setFields(entry, hostFields(format, { internalAddressV6: host?.internalAddressV6, ...worker }));
    if (login) setFields(entry, loginFields(format, login));
    if (options.withoutLabels?.includes(name)) replaceKey(entry, 'labels', undefined);
  }
  return format === 'v4' ? new Map([...entries].map(([name, entry]) => [scalar(name), entry])) : [...entries.values()];
}

function copyGroups(layout: Layout, original: Value | undefined, kept: Set<string>, joining: string[]): DraftMap {
  const { reader } = layout;
  const v4 = reader.format === 'v4';
  const groups = normalised(mapDraft(original)) as DraftMap;
  const lists = groupLists(layout);
  const workers = v4 ? 'kube_worker' : 'worker';
  if (!lists.has(workers)) lists.set(workers, undefined);
  for (const [group, list] of lists) {
    if (isNull(list) && group !== workers) continue;
    const members = itemsOf(list).flatMap((entry) => (entry.kind === 'scalar' ? [...namesIn(reader, entry)] : []));
    const names = new Set([...members.filter((name) => kept.has(name)), ...(group === workers ? joining : [])]);
    const drafts = [...names].map((name) => scalar(name));
    setField(groups, v4 ? [scalar(group), 'hosts'] : [scalar(group)], drafts);
  }
  if (v4 && !groups.has('k8s_cluster')) setField(groups, ['k8s_cluster', 'groups'], ['kube_control_plane', workers]);
  return groups;
}

/** The config that kk gets. Nobody else reads it, so it is written afresh: UTF-8, no aliases, no ranges. */
export function privateCopy(config: KubeKeyConfig, options: CopyOptions): Buffer {
  const layout = layoutOf(config);
  const { reader, main, documents } = layout;
  sortWorkers(config, options.add);
  const joining = options.add.map(({ name }) => name);
  const kept = new Set([...options.keep, ...joining]);
  const groupsKey = config.format === 'v4' ? 'groups' : 'roleGroups';

  const root = normalised(mapDraft(main.root)) as DraftMap;
  const spec = normalised(mapDraft(reader.at(main.root, 'spec'))) as DraftMap;
  replaceKey(spec, 'hosts', copyEntries(layout, config, kept, options));
  replaceKey(spec, groupsKey, copyGroups(layout, reader.at(main.root, 'spec', groupsKey), kept, joining));
  replaceKey(root, 'spec', spec);

  const texts = documents
    .filter((document) => !isNull(document.root))
    .map((document) => `${blockLines(document === main ? root : draftOf(document.root)).join('\n')}\n`);
  return Buffer.from(texts.join('---\n'));
}
