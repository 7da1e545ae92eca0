import type { Action } from './plan.js';

export type Severity = 'error' | 'warning' | 'info';

/** What a rule or a diagnosis says, before the operator's policy has had its say. */
export interface Problem {
  id: string;
  severity: Severity;
  /** One sentence: what is wrong. */
  summary: string;
  /** What was seen, on both sides where there are two. */
  evidence: string;
  /** The next step. */
  remedy: string;
  /** What would mend it. */
  action?: Action;
  /** The action runs only with `--fix ID`. */
  optIn?: boolean;
  /** Neither `--skip` nor a playbook can make this less than an error. */
  unwaivable?: boolean;
}

/** A check that could not run. It never counts as a pass. */
export interface Skip {
  id: string;
  reason: string;
}

/** What a set of checks gives. */
export interface Assessment {
  problems: Problem[];
  skipped: Skip[];
}
