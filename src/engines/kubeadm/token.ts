import { randomInt } from 'node:crypto';
import { noteToken, secretNameOf, tokenNotesOf, tokenSecrets, tokenType } from '../../cluster/join-tokens.js';
import type { Session } from '../../model/session.js';
import { rememberSecret } from '../../util/secrets.js';

const label = 'nodejoin/join-token';
// The expiry is by the bastion's clock, so it leaves room for the control plane's to differ.
const lifetimeMs = 20 * 60_000;

function randomWord(length: number): string {
  return Array.from({ length }, () => randomInt(36).toString(36)).join('');
}

/** Through the API and not `kubeadm token create`, so that the token is in no command line. `made` gets its id. */
export async function createToken(session: Session, host: string, made: string[]): Promise<string> {
  const [id, secret] = [randomWord(6), randomWord(16)];
  for (const form of [`${id}.${secret}`, secret, btoa(secret)]) rememberSecret(form);
  made.push(id);
  noteToken(tokenNotesOf(session), id);
  await session.api.create(tokenSecrets, {
    apiVersion: 'v1',
    kind: 'Secret',
    type: tokenType,
    metadata: { name: secretNameOf(id), labels: { [label]: 'true' } },
    stringData: {
      description: `nodejoin: the join of ${host}`,
      'token-id': id,
      'token-secret': secret,
      expiration: new Date(Date.now() + lifetimeMs).toISOString().replace(/\.\d+/, ''),
      'usage-bootstrap-authentication': 'true',
      'usage-bootstrap-signing': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
    },
  });
  return `${id}.${secret}`;
}
