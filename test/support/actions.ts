import { decide } from '../../src/plan/policy.js';

export const under = (policy, problems) =>
  decide([{ problems, skipped: [] }], { fix: [], skip: [], noFix: false, severity: {}, ...policy });

/** The first action that these problems lead to when the operator says nothing. */
export const firstAction = (problems): any => under({}, problems).actions[0];
