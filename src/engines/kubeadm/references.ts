import type { Peer } from '../../model/plan.js';
import type { Session } from '../../model/session.js';
import type { Shell } from '../../model/shell.js';
import { nodeCopies, type Outgoing } from '../../transfer/files.js';
import { readNeeds, type Need } from '../../transfer/runnable.js';
import { readBlueprint, type Blueprint } from './blueprint.js';
import { needsHaproxy, newHaproxy } from './haproxy.js';

/** Reads each thing from a reference node once, however many hosts follow it. */
export interface References {
  blueprint(peer: Peer): Promise<Blueprint>;
  /** Of its Kubernetes programs and of its runtime's. */
  needs(peer: Peer): Promise<Need[]>;
  programs(peer: Peer): Promise<Outgoing[]>;
}

export function createReferences(session: Session): References {
  function once<T>(read: (shell: Shell, peer: Peer) => Promise<T>): (peer: Peer) => Promise<T> {
    const results = new Map<string, Promise<T>>();
    return (peer) => {
      const { name } = peer.node;
      const result = results.get(name) ?? session.shell(name).then((shell) => read(shell, peer));
      results.set(name, result);
      result.catch(() => results.delete(name));
      return result;
    };
  }

  const blueprint = once(async (shell, { node }): Promise<Blueprint> => {
    const read = await readBlueprint(shell);
    return read.haproxy.length === 0 && needsHaproxy(session, node)
      ? { ...read, haproxy: await newHaproxy(session) }
      : read;
  });
  return {
    blueprint,
    needs: once(async (shell, peer) => {
      const { programs, runtime } = await blueprint(peer);
      return readNeeds(shell, [
        ...programs.map(({ from }) => from),
        ...Object.values(runtime.programs).flatMap((path) => path ?? []),
      ]);
    }),
    programs: once(async (shell, peer) => {
      const files = await nodeCopies(shell, (await blueprint(peer)).programs);
      // Only Kubernetes' own programs must be the cluster's exact build; the host's may come from its packages.
      return files.map((file) => ({
        ...file,
        ifPresent: file.path.startsWith('/usr/local/bin/kube') ? undefined : 'keep',
      }));
    }),
  };
}
