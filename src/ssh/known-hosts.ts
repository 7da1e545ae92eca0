import { createHash, createHmac, randomBytes } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { appendFileSync, mkdirSync } from 'node:fs';
import { isIP } from 'node:net';
import { dirname } from 'node:path';
import { messageOf, NodejoinError } from '../model/errors.js';
import { shellWord } from '../util/text.js';
import { readOptional } from './config-file.js';
import { knownHostsEntry, type HostKeyPolicy, type Target } from './target.js';

export interface KnownKey {
  /** The name under which it was found. */
  entry: string;
  marker: string | undefined;
  type: string;
  key: Buffer;
  file: string;
  line: number;
}

function hashOf(entry: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(entry).digest('base64')}`;
}

// Brackets are literal here, as in `[192.0.2.*]:2222`.
function matchesPattern(pattern: string, entry: string): boolean {
  const source = pattern
    .replace(/[^\w*?]/g, '\\$&')
    .replaceAll('*', '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`, 'i').test(entry);
}

function namesHost(hosts: string, entry: string): boolean {
  if (hosts.startsWith('|1|')) return hosts === hashOf(entry, Buffer.from(hosts.split('|')[2] ?? '', 'base64'));
  const matching = hosts.split(',').filter((pattern) => matchesPattern(pattern.replace(/^!/, ''), entry));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

function knownKeys({ entry, files }: HostKeyPolicy): KnownKey[] {
  return files.flatMap((file) =>
    readOptional(file)
      .split('\n')
      .flatMap((text, index) => {
        const [, marker, hosts, type, key] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(text) ?? [];
        if (!hosts || !type || !key || !namesHost(hosts, entry)) return [];
        return [{ entry, marker, type, key: Buffer.from(key, 'base64'), file, line: index + 1 }];
      }),
  );
}

/**
 * Operators record a machine by its name, and KubeKey configs call it by its address. A key on record under either
 * counts, or a changed key would pass for a new one.
 */
async function keysUnderOtherName({ login, hostKeys, jump }: Target): Promise<KnownKey[]> {
  if (jump || hostKeys.name === undefined) return [];
  const under = (host: string): KnownKey[] => knownKeys({ ...hostKeys, entry: knownHostsEntry(host, login.port) });
  const addressesOf = async (host: string): Promise<string[]> =>
    (await lookup(host, { all: true }).catch(() => [])).map(({ address }) => address);
  if (!isIP(login.address)) return (await addressesOf(login.address)).flatMap(under);
  const named = under(hostKeys.name);
  // The same name may mean another cluster's machine.
  return named.length > 0 && (await addressesOf(hostKeys.name)).includes(login.address) ? named : [];
}

export async function keysOnRecord(target: Target): Promise<KnownKey[]> {
  const own = knownKeys(target.hostKeys);
  return own.some(({ marker }) => !marker) ? own : [...own, ...(await keysUnderOtherName(target))];
}

function typeOf(key: Buffer): string {
  return key.toString('latin1', 4, 4 + key.readUInt32BE(0));
}

export function fingerprintOf(key: Buffer, type = typeOf(key)): string {
  return `${type} SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

/** Throws for a key that must be refused. A host on record under another type of key counts as changed. */
export function judgeHostKey(target: Target, known: KnownKey[], key: Buffer): 'known' | 'new' {
  const revoked = known.find((entry) => entry.marker === '@revoked' && entry.key.equals(key));
  if (revoked) {
    throw new NodejoinError(`The host key of ${target.label} is revoked. No secret was sent.`, {
      code: 'host-key-changed',
      outcome: 'blocked',
      evidence: `${fingerprintOf(key)} is marked @revoked at ${revoked.file}:${revoked.line}`,
      remedy: 'Give the machine a new host key, and record that one.',
    });
  }
  const plain = known.filter((entry) => !entry.marker);
  if (plain.some((entry) => entry.key.equals(key))) return 'known';
  const old = plain.find((entry) => entry.type === typeOf(key)) ?? plain[0];
  if (!old) return 'new';
  const forget = `ssh-keygen -R ${shellWord(old.entry)} -f ${shellWord(old.file)}`;
  throw new NodejoinError(`The host key of ${target.label} has changed. No secret was sent.`, {
    code: 'host-key-changed',
    outcome: 'blocked',
    evidence: `It offers ${fingerprintOf(key)}; ${old.file}:${old.line} has ${fingerprintOf(old.key, old.type)}`,
    remedy: `If the machine was reinstalled, confirm the new fingerprint on its console, then run: ${forget}`,
  });
}

export function unknownHostKey(target: Target, known: KnownKey[], key: Buffer): NodejoinError {
  const byCertificate = known.some((entry) => entry.marker === '@cert-authority');
  const note = byCertificate ? ' nodejoin does not support SSH certificates, so @cert-authority does not count.' : '';
  return new NodejoinError(
    `The host key of ${target.label} is not on record, and StrictHostKeyChecking is on.${note}`,
    {
      code: 'host-key-unknown',
      outcome: 'blocked',
      evidence: `It offers ${fingerprintOf(key)}`,
      remedy: `Confirm that fingerprint on the machine's console, then add its key to ${target.hostKeys.files[0]}.`,
    },
  );
}

/** Gives the notice for the operator. A file that cannot be written is no reason to stop, as with `ssh`. */
export function recordHostKey(target: Target, key: Buffer): string {
  const { entry, files, hash } = target.hostKeys;
  const file = files[0] ?? '/dev/null';
  const notice = `New host key for ${target.label}: ${fingerprintOf(key)}`;
  if (file === '/dev/null') return `${notice}, not recorded (UserKnownHostsFile).`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const lineBreak = /[^\n]$/.test(readOptional(file)) ? '\n' : '';
    const hosts = hash ? hashOf(entry, randomBytes(20)) : entry;
    appendFileSync(file, `${lineBreak}${hosts} ${typeOf(key)} ${key.toString('base64')}\n`, { mode: 0o600 });
    return `${notice}, recorded in ${file}.`;
  } catch (error) {
    return `${notice}, not recorded (${messageOf(error)}).`;
  }
}
