import type { KubeKeyConfig } from '../model/kubekey.js';
import { groupBy } from '../util/collections.js';
import type { EntryLogin } from './private-copy.js';
import { defaultKeyPath } from './read-cluster.js';

export interface NeighbourLogin extends EntryLogin {
  port: number;
  user: string;
}

/** The login that a new entry inherits: the commonest among the workers, else among the control plane. */
export function neighbourLogin(config: KubeKeyConfig): NeighbourLogin | undefined {
  const remote = config.hosts.filter(({ name }) => name !== 'localhost');
  const workers = remote.filter(({ roles }) => roles.includes('worker') && !roles.includes('control-plane'));
  const neighbours = workers.length > 0 ? workers : remote.filter(({ roles }) => roles.includes('control-plane'));
  const alike = groupBy(neighbours.toReversed(), (host) =>
    JSON.stringify([host.port, host.user, host.password, host.privateKey, host.privateKeyPath]),
  );
  // Among equals, the latest entry is the likeliest to resemble the next machine.
  const host = [...alike.values()].sort((a, b) => b.length - a.length)[0]?.[0];
  if (!host) return undefined;
  const { port, user, password, privateKey, privateKeyPath } = host;
  const implicit = config.format !== 'v4' && !password && privateKeyPath === defaultKeyPath;
  return { port, user, password, privateKey, privateKeyPath: implicit ? undefined : privateKeyPath };
}
