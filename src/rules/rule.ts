import type { FindingId } from '../findings/catalogue.js';
import type { Severity } from '../findings/entry.js';
import { UnknownFact } from '../model/fact.js';
import type { HostContext } from '../model/plan.js';
import { type Assessment, problemOf, type ProblemDetails } from '../model/problem.js';

/** One finding: its id, and a pure check that says what is particular to the case. */
export interface Rule<Context = HostContext> {
  id: FindingId;
  check(context: Context): ProblemDetails | undefined;
}

export function judge<Context>(rules: Rule<Context>[], context: Context): Assessment {
  const assessment: Assessment = { problems: [], skipped: [] };
  for (const rule of rules) {
    try {
      const details = rule.check(context);
      if (details) assessment.problems.push(problemOf(rule.id, details));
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
