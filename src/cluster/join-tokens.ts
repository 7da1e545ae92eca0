// Each join token that a run makes, or has kk make, is noted on the bastion until it is revoked. So a run revokes its
// own and those of runs that were cut off, and never one that somebody else is using.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Secret } from 'kubernetes-types/core/v1.js';
import { messageOf } from '../model/errors.js';
import type { KubeApi } from '../model/kube-api.js';
import { problemOf, type Problem } from '../model/problem.js';
import type { Session } from '../model/session.js';
import { mapBounded } from '../util/concurrency.js';
import { sha256Hex } from '../util/sha256.js';

export const tokenSecrets = '/api/v1/namespaces/kube-system/secrets';
export const tokenType = 'bootstrap.kubernetes.io/token';

export const secretNameOf = (id: string): string => `bootstrap-token-${id}`;

/** One for each cluster. A note is an empty file, named by the token's id, which is no secret. */
export function tokenNotesOf({ run, cluster }: Pick<Session, 'run' | 'cluster'>): string {
  const authority = sha256Hex(cluster.caCertificate).slice(0, 16);
  return join(run.stateFolder, 'join-tokens', authority);
}

/** Synchronous, so that a kill finds as short a gap as can be. */
export function noteToken(folder: string, id: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, id), '');
  } catch {
    // A full disk is no reason to stop a join half way: the run still revokes the token when it ends.
  }
}

export function notedTokens(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}

export async function presentTokens(api: KubeApi): Promise<string[]> {
  const secrets = await api.list<Secret>(tokenSecrets, { fieldSelector: `type=${tokenType}` });
  return secrets.map(({ metadata }) => metadata?.name?.slice(-6) ?? '');
}

export async function revokeTokens(
  session: Pick<Session, 'run' | 'cluster' | 'api'>,
  ids: string[],
): Promise<Problem[]> {
  const problems = await mapBounded(ids, async (id): Promise<Problem[]> => {
    try {
      await session.api.delete(`${tokenSecrets}/${secretNameOf(id)}`);
      rmSync(join(tokenNotesOf(session), id), { force: true });
      return [];
    } catch (error) {
      const problem = problemOf('join-token-left', {
        summary: `The join token ${id} could not be revoked. The next run that changes the cluster tries again.`,
        evidence: messageOf(error),
        remedy: `To revoke it now, run: kubectl -n kube-system delete secret ${secretNameOf(id)}`,
      });
      return [problem];
    }
  });
  return problems.flat();
}
