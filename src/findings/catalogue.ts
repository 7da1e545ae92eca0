import { afterJoin } from './after-join.js';
import { cluster } from './cluster.js';
import { connecting } from './connecting.js';
import { directEngine } from './direct-engine.js';
import type { Entry } from './entry.js';
import { fileErrors } from './file-errors.js';
import { identity } from './identity.js';
import { kernel } from './kernel.js';
import { kubekey } from './kubekey.js';
import { leftovers } from './leftovers.js';
import { membership } from './membership.js';
import { network } from './network.js';
import { packages } from './packages.js';
import { reachability } from './reachability.js';
import { runErrors } from './run-errors.js';
import { runtime } from './runtime.js';
import { scheduling } from './scheduling.js';

const entries = {
  ...connecting,
  ...packages,
  ...runtime,
  ...kernel,
  ...identity,
  ...network,
  ...cluster,
  ...kubekey,
  ...directEngine,
  ...afterJoin,
  ...membership,
  ...runErrors,
  ...leftovers,
  ...reachability,
  ...scheduling,
  ...fileErrors,
};

/** Every id that a finding or an error can have. Scripts rely on them: add to them, never rename. */
export type FindingId = keyof typeof entries;

export const catalogue: Record<FindingId, Entry> = entries;

/** For an id that comes as text: from a host's script, a stored file or the operator. */
export function isFindingId(text: string): text is FindingId {
  return Object.hasOwn(catalogue, text);
}
