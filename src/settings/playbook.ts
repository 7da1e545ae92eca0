import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { invalidInput } from '../model/errors.js';
import type { Hook, HookPoint, Playbook } from '../model/settings.js';
import { packageRoot } from '../package-root.js';
import { attempt } from '../util/attempt.js';
import { closest } from '../util/suggest.js';
import { listOf } from '../util/text.js';
import { resolvePath, SettingsFile, type KeyPath } from './files.js';
import type { PlaybookData } from './playbook-schema.js';
import { variablesIn } from './secrets.js';
import { parseDuration, toTaints } from './values.js';

const builtInFolder = join(packageRoot, 'playbooks');

function kindAt(path: string): 'file' | 'folder' | undefined {
  return attempt(() => (statSync(path).isDirectory() ? 'folder' : 'file'));
}

/** A built-in playbook's name as it is, or a file's absolute path. */
export function locatePlaybook(nameOrPath: string, folder: string): string {
  const builtIn = readdirSync(builtInFolder).flatMap((file) => (file.endsWith('.yaml') ? basename(file, '.yaml') : []));
  if (builtIn.includes(nameOrPath)) return nameOrPath;
  const path = resolvePath(folder, nameOrPath);
  const found = [path, `${path}.yaml`, `${path}.yml`].find((candidate) => kindAt(candidate) === 'file');
  if (found) return found;
  const meant = closest(nameOrPath, builtIn);
  throw invalidInput(`There is no playbook ${nameOrPath}: it is not built in, and ${path} is not a file.`, {
    code: 'playbook-invalid',
    remedy: meant ? `Did you mean ${meant}?` : `Check the path. The built-in playbooks are ${listOf(builtIn)}.`,
  });
}

function existing(file: SettingsFile, at: KeyPath, written: string, kind: 'file' | 'folder'): string {
  const path = file.resolve(written);
  if (kindAt(path) === kind) return path;
  throw file.invalid(at, `There is no ${kind} ${path}.`, 'A path in a playbook is relative to that playbook.');
}

function readHooks(file: SettingsFile, data: PlaybookData, point: HookPoint): Hook[] | undefined {
  return data.hooks?.[point]?.map(({ run, on = 'host', timeout = '5m' }, index) => {
    const word = /^[^\s;&|<>]*/.exec(run.trim())?.[0] ?? '';
    if (/^\.\.?\//.test(word)) existing(file, ['hooks', point, index], word, 'file');
    // An absolute path means a program on the machine where the hook runs.
    const beside = !/^[/~]/.test(word) && kindAt(file.resolve(word)) === 'file';
    const script = beside ? file.resolve(word) : undefined;
    return { run: run.trim(), file: script, folder: file.folder, on, timeoutMs: parseDuration(timeout) };
  });
}

/** One playbook laid over the one that it extends: maps merge, and everything else replaces. */
function layer(file: SettingsFile, data: PlaybookData, base: Playbook): Playbook {
  const { verify = {}, pin = {} } = data;
  const milliseconds = (text: string | undefined, inherited: number): number =>
    text ? parseDuration(text) : inherited;
  const choices = (entries: typeof verify.names): string[][] | undefined =>
    entries?.map((entry) => (typeof entry === 'string' ? [entry] : entry.anyOf));
  const hooks = (point: HookPoint): Hook[] => readHooks(file, data, point) ?? base.hooks[point];
  const { mtu, ...pinnedText } = pin;
  return {
    source: base.source,
    engine: data.engine ?? base.engine,
    packages: data.packages ?? base.packages,
    packageFolder: data.packageFolder
      ? existing(file, ['packageFolder'], data.packageFolder, 'folder')
      : base.packageFolder,
    reference: data.reference ?? base.reference,
    pin: { ...base.pin, ...pinnedText, ...(mtu && { mtu: Number(mtu) }) },
    maxClockOffsetMs: milliseconds(data.maxClockOffset, base.maxClockOffsetMs),
    severity: { ...base.severity, ...data.severity },
    fix: data.fix ?? base.fix,
    skip: data.skip ?? base.skip,
    labels: { ...base.labels, ...data.labels },
    taints: data.taints ? toTaints(data.taints) : base.taints,
    vars: { ...base.vars, ...variablesIn(file, data.vars) },
    verify: {
      namespace: verify.namespace ?? base.verify.namespace,
      timeoutMs: milliseconds(verify.timeout, base.verify.timeoutMs),
      names: choices(verify.names) ?? base.verify.names,
      urls: choices(verify.urls) ?? base.verify.urls,
      hostPaths: verify.hostPaths ?? base.verify.hostPaths,
      outsideName: verify.outsideName ?? base.verify.outsideName,
      jobs:
        verify.jobs?.map((job, index) => existing(file, ['verify', 'jobs', index], job, 'file')) ?? base.verify.jobs,
      jobTimeoutMs: milliseconds(verify.jobTimeout, base.verify.jobTimeoutMs),
    },
    hooks: {
      'before-join': hooks('before-join'),
      'after-join': hooks('after-join'),
      'after-release': hooks('after-release'),
      'on-failure': hooks('on-failure'),
    },
  };
}

/** What lies under `default`, which holds every real default. */
const blank = (): Playbook => ({
  source: '',
  packages: [],
  pin: {},
  maxClockOffsetMs: 0,
  severity: {},
  fix: [],
  skip: [],
  labels: {},
  taints: [],
  vars: {},
  verify: { namespace: '', timeoutMs: 0, names: [], urls: [], hostPaths: [], jobs: [], jobTimeoutMs: 0 },
  hooks: { 'before-join': [], 'after-join': [], 'after-release': [], 'on-failure': [] },
});

async function dataOf(file: SettingsFile, builtIn: boolean): Promise<PlaybookData> {
  // A test holds the built-in playbooks to the schema, which spares every run the time to load it.
  if (builtIn) return file.data as PlaybookData;
  const [{ validated }, { playbookSchema }] = await Promise.all([
    import('./validate.js'),
    import('./playbook-schema.js'),
  ]);
  return validated(file, playbookSchema);
}

async function load(source: string, descendants: string[]): Promise<Playbook> {
  const builtIn = !isAbsolute(source);
  const file = new SettingsFile(builtIn ? join(builtInFolder, `${source}.yaml`) : source, 'playbook');
  const data = await dataOf(file, builtIn);
  if (source === 'default') return { ...layer(file, data, blank()), source };

  const parent = file.at(['extends'], () => locatePlaybook(data.extends ?? 'default', file.folder));
  const chain = [...descendants, realpathSync(file.path)];
  if (isAbsolute(parent) && chain.includes(realpathSync(parent))) {
    const circle = [...chain, parent].map((path) => basename(path)).join(' -> ');
    throw file.invalid(
      ['extends'],
      `The playbooks extend one another in a circle: ${circle}.`,
      'Let one of them extend default.',
    );
  }
  return { ...layer(file, data, await load(parent, chain)), source };
}

export async function loadPlaybook(nameOrPath: string, baseFolder: string = process.cwd()): Promise<Playbook> {
  return load(locatePlaybook(nameOrPath, baseFolder), []);
}
