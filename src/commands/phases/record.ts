// How phases write into a host's report.
import { explained, problemFrom } from '../../model/errors.js';
import type { Candidate } from '../../model/plan.js';
import { gravest, withoutFix, type ActionRecord, type HostReport } from '../../model/report.js';
import { mapBounded } from '../../util/concurrency.js';
import { reportOn, type Invocation } from '../invocation.js';

/** One host's failure becomes its finding and outcome, so that the others go on. Bad input and signals stop the run. */
export function recordFailure({ run }: Invocation, host: HostReport, thrown: unknown): void {
  const error = explained(thrown);
  if (error.outcome === 'invalid' || (run.stop.aborted && thrown === run.stop.reason)) throw error;
  const { code, message, outcome, cause } = error;
  run.log(`${host.name}: ${code}: ${code === 'unexpected' && cause instanceof Error ? cause.stack : message}`);
  host.findings.push(withoutFix(problemFrom(error)));
  host.outcome = gravest([host.outcome, outcome]);
}

/** Whether `work` went through for this host. */
export async function attemptOn(
  invocation: Invocation,
  host: HostReport,
  work: () => Promise<unknown>,
): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    recordFailure(invocation, host, error);
    return false;
  }
}

/** Gives the hosts for which `work` went through. */
export async function attemptEach<T extends Candidate>(
  invocation: Invocation,
  hosts: T[],
  work: (host: T) => Promise<unknown>,
): Promise<T[]> {
  const wentThrough = await mapBounded(hosts, (host) =>
    attemptOn(invocation, reportOn(invocation, host.spec.name), () => work(host)),
  );
  return hosts.filter((_, index) => wentThrough[index]);
}

export function mark(host: HostReport, id: string, status: ActionRecord['status'], summary?: string): void {
  const planned = host.actions.find((action) => action.id === id);
  if (planned) Object.assign(planned, { status, summary: summary ?? planned.summary });
  else if (summary) host.actions.push({ id, status, summary });
}

/** Runs one action of the plan. What `work` gives, such as a backup's place, is added to its summary. */
export async function perform(host: HostReport, id: string, work: () => Promise<string | void>): Promise<void> {
  try {
    const remark = await work();
    const summary = host.actions.find((action) => action.id === id)?.summary;
    mark(host, id, 'done', remark ? `${summary} (${remark})` : undefined);
  } catch (error) {
    mark(host, id, 'failed');
    throw error;
  }
}
