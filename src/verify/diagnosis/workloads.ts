import type { Pod } from 'kubernetes-types/core/v1.js';
import { problemOf, type Problem } from '../../model/problem.js';
import { fullName } from '../../placement/pods.js';
import { quantityOf } from '../../util/quantity.js';
import { isPodReady, troubleOf } from '../node-pods.js';
import { ownerLabel } from '../pods/ownership.js';
import { lines } from './case.js';
import type { Evidence } from './evidence.js';

/** How runtimes and the CNI say that a pause process is gone. */
export const sandboxDeath =
  /failed to Statfs "\/proc\/\d+\/ns\/net"|cannot join network of a non running container|OOM-killed|Minimum memory limit allowed|unable to set memory limit|getting the final child's pid from pipe/i;

// runc needs about this much to start a container at all.
const leastBytes = 6 * 1024 ** 2;
const mostNamed = 3;

export function isStuck(pod: Pod): boolean {
  return !isPodReady(pod) && pod.status?.phase !== 'Failed' && !pod.metadata?.labels?.[ownerLabel];
}

function smallestLimit({ spec }: Pod): string | undefined {
  const limits = (spec?.containers ?? []).flatMap(({ resources }) => resources?.limits?.memory ?? []);
  return limits.filter((limit) => quantityOf(limit) > 0).sort((a, b) => quantityOf(a) - quantityOf(b))[0];
}

function describeLimit(limit: string | undefined): string {
  if (!limit) return 'no memory limit';
  const meant = /^(\d+)m$/.exec(limit)?.[1];
  return meant
    ? `a memory limit of ${limit}, which is thousandths of a byte (${meant}Mi was probably meant)`
    : `a memory limit of ${limit}`;
}

/** The operator's own pods whose sandboxes die, on a node where a sane one stays up. */
export function dyingWorkloads({ pods, events, node }: Evidence): Problem[] {
  const dying = pods.filter(isStuck).flatMap((pod) => {
    const limit = smallestLimit(pod);
    const said = events.findLast((event) => event.pod === fullName(pod) && sandboxDeath.test(event.message))?.message;
    const tiny = limit !== undefined && quantityOf(limit) < leastBytes;
    return tiny || said ? { pod, limit, said } : [];
  });
  const [first] = dying;
  if (!first) return [];
  const others = dying.length > 1 ? `; ${dying.length - 1} more fare alike` : '';
  return [
    problemOf('sandbox-dies', {
      severity: 'warning',
      summary: `The sandbox of ${fullName(first.pod)} dies on ${node.name}: it has ${describeLimit(first.limit)}${others}.`,
      evidence: lines(
        dying
          .slice(0, mostNamed)
          .map(({ pod, limit, said }) => `${fullName(pod)} (limit ${limit ?? 'none'}): ${said ?? troubleOf(pod)}`),
        'A probe pod with a sane limit stays up on this node.',
      ),
      remedy:
        "Correct the workload's memory limit. Neither the node nor its CNI is at fault, and cleaning will not help.",
    }),
  ];
}
