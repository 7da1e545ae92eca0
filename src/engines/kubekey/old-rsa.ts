// Before 2.1, kk's SSH library signs with an RSA key by SHA-1 alone, which OpenSSH refuses from 8.8 on. Our own client
// would use SHA-2 with the same key, so trying the login does not show it.
import type { Login } from '../../model/hosts.js';
import { keySources, openKey } from '../../ssh/keys.js';
import { plainTargetOf } from '../../ssh/target.js';
import acceptedKeysScript from './accepted-keys.sh';
import type { Kk } from './options.js';
import { isKk } from './version.js';

function hasOnlyRsaKey(login: Login): boolean {
  const [source] = login.password ? [] : keySources(plainTargetOf(login));
  const key = source && openKey(source);
  return typeof key === 'object' && key.type === 'ssh-rsa';
}

export async function refusesOldRsa({ version, session }: Kk, name: string, login: Login): Promise<boolean> {
  if (isKk(version, '2.1') || !hasOnlyRsaKey(login)) return false;
  const accepted = (await (await session.shell(name)).run(acceptedKeysScript)).stdout.trim();
  return accepted !== '' && !accepted.split(',').includes('ssh-rsa');
}
