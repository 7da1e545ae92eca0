import type { ClusterNode } from '../model/cluster.js';
import { NodejoinError } from '../model/errors.js';
import type { Session } from '../model/session.js';
import { linesOf } from '../util/text.js';
import { atLeast } from '../util/versions.js';

export interface DrainOptions {
  timeoutMs: number;
  /** With no kubelet to confirm it, a pod's deletion is never finished. */
  hasKubelet: boolean;
}

/** Evicts, so disruption budgets are honoured. It spares no pod for its data: the caller has consent for that. */
export async function drain(
  { api, cluster, run }: Session,
  { name, dead }: ClusterNode,
  { timeoutMs, hasKubelet }: DrainOptions,
): Promise<void> {
  const args = [
    ...['drain', name, '--ignore-daemonsets', '--force', `--timeout=${Math.ceil(timeoutMs / 1000)}s`],
    atLeast(cluster.version, '1.20') ? '--delete-emptydir-data' : '--delete-local-data',
    ...(hasKubelet ? [] : ['--skip-wait-for-delete-timeout=1']),
    // A dead node's pods are down already, and a budget would wait for them to recover.
    ...(dead ? ['--disable-eviction'] : []),
  ];
  const { code, stderr } = await api.kubectl(args, { timeoutMs: timeoutMs + 30_000, signal: run.stop });
  if (code === 0) return;
  throw new NodejoinError(`Could not drain ${name}. It stays in the cluster, cordoned.`, {
    code: 'drain-failed',
    evidence: [...new Set(linesOf(stderr).filter((line) => /error|cannot/i.test(line)))].slice(0, 6).join('\n'),
    remedy: `Make room for those pods or relax their disruption budget, and run the same command again. To keep the node: kubectl uncordon ${name}`,
  });
}
