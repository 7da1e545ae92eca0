import type { Severity } from '../findings/entry.js';
import type { Action } from '../model/plan.js';
import type { Problem } from '../model/problem.js';
import type { Finding } from '../model/report.js';

/** What the operator allows, from flags and playbook together. */
export interface Policy {
  fix: string[];
  skip: string[];
  noFix: boolean;
  severity: Record<string, Severity>;
}

export interface Decision {
  findings: Finding[];
  /** In the order in which they run. */
  actions: Action[];
  /** There is an error that no planned action will mend. */
  blocked: boolean;
}

function severityOf({ id, severity, unwaivable }: Problem, policy: Policy): Severity {
  if (unwaivable) return severity;
  const chosen = policy.severity[id] ?? severity;
  return chosen === 'error' && policy.skip.includes(id) ? 'warning' : chosen;
}

function fixOf({ id, action, optIn, unwaivable }: Problem, policy: Policy): Finding['fix'] {
  if (!action || policy.noFix) return 'none';
  if (policy.fix.includes(id)) return 'planned';
  if (optIn) return 'opt-in';
  return policy.skip.includes(id) && !unwaivable ? 'none' : 'planned';
}

// A kubelet must be stopped and without credentials before its Node goes, or it could register again, schedulable.
function turnOf({ step }: Action): number {
  return step.kind === 'clean' ? 0 : step.kind === 'delete-node' ? 1 : 2;
}

export function decide(problems: Problem[], policy: Policy): Decision {
  const findings = new Map<string, Finding>();
  const actions = new Map<string, Action>();
  for (const problem of problems) {
    const { id, summary, evidence, remedy, action } = problem;
    const fix = fixOf(problem, policy);
    findings.set(`${id} ${summary}`, { id, severity: severityOf(problem, policy), fix, summary, evidence, remedy });
    if (action && fix === 'planned' && !actions.has(action.id)) actions.set(action.id, action);
  }
  const mendsError = ({ id }: Action): boolean =>
    problems.some((problem) => problem.action?.id === id && severityOf(problem, policy) === 'error');
  return {
    findings: [...findings.values()],
    actions: [...actions.values()]
      .map((action) => (turnOf(action) < 2 || mendsError(action) ? action : { ...action, optional: true }))
      .sort((a, b) => turnOf(a) - turnOf(b)),
    blocked: [...findings.values()].some(({ severity, fix }) => severity === 'error' && fix !== 'planned'),
  };
}

/** The findings after fixing: a planned fix is done only if a fresh look no longer finds its fault. */
export function afterFixing(before: Finding[], now: Finding[], wasTried: (finding: Finding) => boolean): Finding[] {
  const remains = (id: string): boolean =>
    now.some((finding) => finding.id === id && (finding.fix === 'planned' || finding.severity === 'error'));
  return [
    ...before
      .filter(({ id, fix }) => (fix === 'planned' || fix === 'done') && !remains(id))
      .map((finding): Finding => ({ ...finding, fix: 'done' })),
    ...now.map((finding): Finding =>
      finding.fix === 'planned' && wasTried(finding) ? { ...finding, fix: 'failed' } : finding,
    ),
  ];
}
