import { readdirSync, readFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { glob, LineType, parse, type Directive, type Line, type Match } from 'ssh-config';
import { invalidInput, messageOf } from '../model/errors.js';
import { attempt } from '../util/attempt.js';
import { decodeText } from '../util/decode.js';

/** The words of each option that applies to a host, by lower-case name. */
export type SshOptions = Map<string, string[]>;

const deepestInclude = 16;

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function localUser(): string {
  return attempt(() => userInfo().username) ?? process.env.USER ?? 'root';
}

/** Empty for a file that cannot be read, which is how OpenSSH treats its optional files. */
export function readOptional(path: string): Buffer {
  return attempt(() => readFileSync(path)) ?? Buffer.alloc(0);
}

function wordsOf(value: Directive['value']): string[] {
  return typeof value === 'string' ? [value] : value.map((word) => word.val);
}

function filesMatching(pattern: string): string[] {
  if (!/[*?]/.test(pattern)) return [pattern];
  return filesMatching(dirname(pattern)).flatMap((folder) =>
    (attempt(() => readdirSync(folder).sort()) ?? [])
      .filter((name) => !name.startsWith('.') && glob(basename(pattern), name))
      .map((name) => join(folder, name)),
  );
}

function parseFile(path: string): Line[] {
  try {
    return parse(decodeText(readOptional(path)));
  } catch (error) {
    throw invalidInput(`${path} cannot be read as an SSH config: ${messageOf(error)}`, {
      code: 'ssh-config-invalid',
      file: path,
    });
  }
}

/** The first value of an option wins, as in OpenSSH. `Match exec` is never run, and so never matches. */
export function sshOptionsFor(host: string, user: string | undefined): SshOptions {
  const options: SshOptions = new Map();

  const matches = (criteria: Match['criteria']): boolean =>
    Object.entries(criteria).every(([key, patterns]) => {
      const criterion = key.toLowerCase();
      if (criterion === 'all' || criterion === 'final') return true;
      const subject = {
        host: options.get('hostname')?.[0]?.replaceAll('%h', host) ?? host,
        originalhost: host,
        user: user ?? options.get('user')?.[0] ?? localUser(),
        localuser: localUser(),
      }[criterion];
      return subject !== undefined && glob(wordsOf(patterns), subject);
    });

  const apply = (lines: Line[], folder: string, depth: number): void => {
    for (const line of lines) {
      if (line.type !== LineType.DIRECTIVE) continue;
      const name = line.param.toLowerCase();
      const words = wordsOf(line.value);
      if ('config' in line) {
        if ('criteria' in line ? matches(line.criteria) : glob(words, host)) apply(line.config, folder, depth);
      } else if (name === 'include' && depth < deepestInclude) {
        const files = words.flatMap((pattern) => filesMatching(resolve(folder, expandHome(pattern))));
        for (const file of files) apply(parseFile(file), folder, depth + 1);
      } else if (name === 'identityfile') {
        options.set(name, [...(options.get(name) ?? []), ...words]);
      } else if (name === 'proxyjump' || name === 'proxycommand') {
        if (!options.has('proxyjump') && !options.has('proxycommand')) options.set(name, words);
      } else if (!options.has(name)) {
        options.set(name, words);
      }
    }
  };

  for (const file of [expandHome('~/.ssh/config'), '/etc/ssh/ssh_config']) apply(parseFile(file), dirname(file), 0);
  return options;
}
