import type { FindingId } from '../findings/catalogue.js';
import type { Severity } from '../findings/entry.js';
import { withDoubt } from '../model/fact.js';
import type { HostContext } from '../model/plan.js';
import { type Assessment, problemOf, type ProblemDetails } from '../model/problem.js';

/** A pure check. It says what is particular to the case, and the catalogue says the rest. */
type Rule<Context> = (context: Context) => ProblemDetails | undefined;

/** Rules by the id of what they find, in the order in which they run. To write one here is to list it. */
export type Rules<Context = HostContext> = Partial<Record<FindingId, Rule<Context>>>;

export function judge<Context>(groups: Rules<Context>[], context: Context): Assessment {
  const assessment: Assessment = { problems: [], skipped: [] };
  for (const [id, rule] of groups.flatMap((rules) => Object.entries(rules) as [FindingId, Rule<Context>][])) {
    const { result, doubt } = withDoubt(() => rule(context));
    const problem = result && problemOf(id, result);
    if (problem) assessment.problems.push(problem);
    // Short of an error, the fact that is missing could have shown something worse.
    if (doubt !== undefined && problem?.severity !== 'error') assessment.skipped.push({ id, reason: doubt });
  }
  return assessment;
}

/** What healthy nodes live with cannot be what stops a join, so an error takes knowing that they do not. */
export function errorUnlessShared(shared: boolean | undefined): Severity {
  return shared === false ? 'error' : 'warning';
}

/** Evidence that shows the new host beside its reference node. */
export function bothSides({ host, reference }: HostContext, here: string, there: string | undefined): string {
  return `${host.spec.name}: ${here}; ${reference.node.name}: ${there ?? 'unknown'}`;
}
