import { createPrivateKey, type JsonWebKey } from 'node:crypto';
import { existsSync } from 'node:fs';
import ssh2, { type BaseAgent, type ParsedKey } from 'ssh2';
import { expandHome, readOptional } from './config-file.js';
import type { Target } from './target.js';

export interface KeySource {
  /** Undefined for a key given as text. */
  path: string | undefined;
  text: string;
  /** Named in the login itself, not found through the SSH config or by default. */
  given: boolean;
}

const defaultKeyFiles = ['~/.ssh/id_rsa', '~/.ssh/id_ecdsa', '~/.ssh/id_ed25519'];

export function keySources({ login, identityFiles, defaultKeys }: Target): KeySource[] {
  const fromFile = (path: string, given: boolean): KeySource => ({ path, text: String(readOptional(path)), given });
  const named = login.identityFile && expandHome(login.identityFile);
  const others = [...identityFiles, ...(defaultKeys ? defaultKeyFiles.map(expandHome) : [])];
  return [
    ...(login.privateKey ? [{ path: undefined, text: login.privateKey, given: true }] : []),
    ...(named ? [fromFile(named, true)] : []),
    ...others.filter((path) => path !== named && existsSync(path)).map((path) => fromFile(path, false)),
  ];
}

const sshString = (value: string | Buffer): Buffer => {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(value.length);
  return Buffer.concat([length, Buffer.from(value)]);
};

/** The only form in which ssh2 takes an Ed25519 key, and one that Node.js cannot write. */
function openSshEd25519({ d = '', x = '' }: JsonWebKey): string {
  const [seed, point] = [Buffer.from(d, 'base64url'), Buffer.from(x, 'base64url')];
  const publicPart = Buffer.concat(['ssh-ed25519', point].map(sshString));
  const [checks, padding] = [Buffer.alloc(8), Buffer.from([1, 2, 3, 4, 5])];
  const privatePart = Buffer.concat([
    checks,
    publicPart,
    ...[Buffer.concat([seed, point]), ''].map(sshString),
    padding,
  ]);
  const file = Buffer.concat([
    Buffer.from('openssh-key-v1\0'),
    ...['none', 'none', ''].map(sshString),
    Buffer.from([0, 0, 0, 1]),
    ...[publicPart, privatePart].map(sshString),
  ]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${file.toString('base64')}\n-----END OPENSSH PRIVATE KEY-----`;
}

// ssh2 cannot read PKCS #8, which cloud consoles and some builds of ssh-keygen write.
function fromPkcs8(text: string, passphrase: string | undefined): string {
  const key = createPrivateKey({ key: text, passphrase: passphrase ?? '' });
  if (key.asymmetricKeyType === 'ed25519') return openSshEd25519(key.export({ format: 'jwk' }));
  return key.export({ format: 'pem', type: key.asymmetricKeyType === 'rsa' ? 'pkcs1' : 'sec1' }).toString();
}

/** `locked`: it needs a passphrase, or another one. */
export function openKey(source: KeySource, passphrase?: string): ParsedKey | 'locked' | 'unusable' {
  let text = source.text.replaceAll('\r\n', '\n').trim();
  try {
    if (/^-----BEGIN (ENCRYPTED )?PRIVATE KEY/.test(text)) text = fromPkcs8(text, passphrase);
  } catch {
    return text.includes('ENCRYPTED') ? 'locked' : 'unusable';
  }
  const key = ssh2.utils.parseKey(text, passphrase);
  if (key instanceof Error)
    return /passphrase/i.test(key.message) || text.includes('ENCRYPTED') ? 'locked' : 'unusable';
  return key.isPrivateKey() ? key : 'unusable';
}

/** The agent, offering first the keys that are named for this host, and with IdentitiesOnly no others. */
export function agentFor(socket: string, sources: KeySource[], identitiesOnly: boolean): BaseAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  const listAll = agent.getIdentities.bind(agent);
  // An OpenSSH private key holds its public half in the clear, even under a passphrase.
  const blobs = sources.flatMap(({ path, text }) => [
    Buffer.from(text.replace(/-----.*-----/g, ''), 'base64'),
    ...[text, path ? String(readOptional(`${path}.pub`)) : ''].map((line) =>
      Buffer.from(line.split(' ')[1] ?? '', 'base64'),
    ),
  ]);
  const isNamed = (key: ParsedKey): boolean => blobs.some((blob) => blob.includes(key.getPublicSSH()));
  agent.getIdentities = (done) =>
    listAll((error, identities = []) => {
      const keys = identities as ParsedKey[];
      done(error, [...keys.filter(isNamed), ...(identitiesOnly ? [] : keys.filter((key) => !isNamed(key)))]);
    });
  return agent;
}
