import type { Pod } from 'kubernetes-types/core/v1.js';
import type { PodDisruptionBudget } from 'kubernetes-types/policy/v1.js';
import { fullName, isReady } from '../placement/pods.js';
import { matchesLabels } from '../placement/selectors.js';
import { listOf } from '../util/text.js';

export interface BudgetInTheWay {
  /** False if the drain only has to wait for other pods to become Ready. */
  forbids: boolean;
  description: string;
}

function covers({ metadata, spec }: PodDisruptionBudget, pod: Pod): boolean {
  return (
    metadata?.namespace === pod.metadata?.namespace &&
    pod.status?.phase !== 'Pending' &&
    matchesLabels(spec?.selector, pod.metadata?.labels)
  );
}

/** The disruption budgets that would not let all of these pods go at once. */
export function budgetsInTheWay(evicted: Pod[], budgets: PodDisruptionBudget[]): BudgetInTheWay[] {
  const overlaps = evicted.flatMap((pod): BudgetInTheWay[] => {
    const names = budgets.filter((budget) => covers(budget, pod)).map(fullName);
    const description = `${listOf(names)} cover ${fullName(pod)}, and the API evicts no pod that has several budgets`;
    return names.length > 1 ? [{ forbids: true, description }] : [];
  });
  const tight = budgets.flatMap((budget): BudgetInTheWay[] => {
    const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0, expectedPods = 0 } = budget.status ?? {};
    const letsUnreadyGo =
      budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
      (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
    const pods = evicted.filter((pod) => covers(budget, pod) && (isReady(pod) || !letsUnreadyGo)).map(fullName);
    if (pods.length <= disruptionsAllowed) return [];
    const needs = `${fullName(budget)} needs ${desiredHealthy} of ${expectedPods} pods Ready and has ${currentHealthy}`;
    return [
      {
        forbids: expectedPods > 0 && desiredHealthy >= expectedPods,
        description: `${needs}; it covers ${listOf(pods)}`,
      },
    ];
  });
  return [...overlaps, ...tight];
}
