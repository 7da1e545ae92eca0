import { UnknownFact } from '../model/fact.js';
import type { HostContext } from '../model/plan.js';
import type { Problem, Assessment, Severity } from '../model/problem.js';

export type Judgement = Omit<Problem, 'id'>;

/** One finding: its id, and a pure check that gives its severity, words and fix. */
export interface Rule<Context = HostContext> {
  id: string;
  check(context: Context): Judgement | undefined;
}

export function judge<Context>(rules: Rule<Context>[], context: Context): Assessment {
  const assessment: Assessment = { problems: [], skipped: [] };
  for (const rule of rules) {
    try {
      const judgement = rule.check(context);
      if (judgement) assessment.problems.push({ id: rule.id, ...judgement });
    } catch (error) {
      if (!(error instanceof UnknownFact)) throw error;
      assessment.skipped.push({ id: rule.id, reason: error.message });
    }
  }
  return assessment;
}

/** What healthy nodes live with cannot be what stops a join. */
export function errorUnlessShared(shared: boolean | undefined): Severity {
  return shared ? 'warning' : 'error';
}

/** Evidence that shows the new host beside its reference node. */
export function bothSides({ host, reference }: HostContext, here: string, there: string | undefined): string {
  return `${host.spec.name}: ${here}; ${reference.node.name}: ${there ?? 'unknown'}`;
}
