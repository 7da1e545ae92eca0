import { basename } from 'node:path';
import { agendaOf } from '../expansion/agenda.js';
import { writeMetrics, type Metrics } from '../expansion/metrics.js';
import { summaryOf, type ExpansionEvent } from '../expansion/summary.js';
import { keepUnannounced, readUnannounced } from '../expansion/unannounced.js';
import { notifyOfChange, toldFile } from '../expansion/webhook.js';
import type { FindingId } from '../findings/catalogue.js';
import { messageOf } from '../model/errors.js';
import { problemOf } from '../model/problem.js';
import { exitCodes } from '../model/report.js';
import type { Inventory } from '../model/settings.js';
import { unique } from '../util/collections.js';
import type { Growth } from './growth.js';
import type { Invocation } from './job.js';

/** How far the run got. */
export interface Seen {
  /** A maintenance window was open. */
  open: boolean;
  growth?: Growth;
}

function troubleOf(growth: Growth | undefined): Pick<ExpansionEvent, 'held' | 'failed'> & { metrics: Metrics } {
  if (!growth?.state) return { held: [], failed: [], metrics: {} };
  const { inventory, state, session } = growth;
  const { nodes } = session.cluster;
  const { held, turns } = agendaOf({ inventory, nodes, state, now: new Date() });
  const kindOf = (name: string): string => turns.get(name)?.kind ?? 'manual';
  const outside = inventory.hosts.filter(({ name }) =>
    ['backing-off', 'unfinished', 'due', 'spare'].includes(kindOf(name)),
  );
  const failed = state.failures.filter((failure) => outside.some(({ name }) => name === failure.name));
  const spares = outside.filter(({ due }) => due === 'spare').length;
  return {
    held,
    failed: failed.map(({ name, cause }) => ({ name, cause })),
    metrics: {
      nodes: nodes.filter(({ registered }) => registered).length,
      held_nodes: held.length,
      due_hosts: outside.length - spares,
      failing_hosts: failed.length,
      spare_hosts: spares,
    },
  };
}

/** Tells the webhook and the metrics file how the run ended. Neither can fail it. */
export async function announce(
  { state, run, operator }: Pick<Invocation, 'state' | 'run' | 'operator'>,
  { notify, path }: Inventory,
  { open, growth }: Seen,
): Promise<void> {
  const { outcome, error } = state;
  const { metrics, ...trouble } = troubleOf(growth);
  const hosts = [...state.hosts.values()].filter((host) => host.statusOf('release') === 'done');
  const added = hosts.map(({ name }) => name);
  function warn(id: FindingId, summary: string): void {
    const problem = problemOf(id, { summary });
    // An idle run prints its one line in place of the report.
    if (outcome === 'ok' && state.hosts.size === 0) operator.say(`warning: ${summary} ${problem.remedy}`);
    state.tell(problem);
  }

  // A run that was turned away, or did not look at the cluster, has no news of it.
  if (notify.webhook && open && outcome !== 'busy') {
    const errors = [
      ...(error ? [{ id: error.code, summary: error.message }] : []),
      ...[state, ...hosts]
        .flatMap(({ findings }) => findings)
        .filter(({ severity, fix }) => severity === 'error' && fix !== 'done')
        .map(({ id, summary }) => ({ id, summary })),
    ];
    const unannounced = readUnannounced(run.stateFolder, path);
    const nodes = unannounced.flatMap((name) => growth?.session.node(name) ?? []);
    const released = nodes.filter(({ registered, hold }) => registered && !hold).map(({ name }) => name);
    const news = { added: unique([...released, ...added]), ...trouble, errors };
    const failure = await notifyOfChange(notify.webhook, toldFile(run.stateFolder, path), {
      schemaVersion: 1,
      cluster: growth?.session.config?.name ?? path,
      runId: run.id,
      time: new Date().toISOString(),
      outcome,
      summary: summaryOf(news),
      ...news,
    });
    // What a failed post owes is in the webhook's own file by now.
    const stillOnTheirWay = nodes.map(({ name }) => name).filter((name) => !news.added.includes(name));
    if (growth) keepUnannounced(run.stateFolder, path, stillOnTheirWay);
    if (failure) warn('webhook-failed', `The webhook was not told: ${failure}.`);
  }
  if (!notify.metricsFile) return;
  await writeMetrics(notify.metricsFile, basename(notify.metricsFile, '.prom'), {
    ...metrics,
    last_run_timestamp_seconds: Math.floor(Date.now() / 1000),
    last_run_exit_code: outcome === 'interrupted' ? 128 : exitCodes[outcome],
    last_run_added_hosts: added.length,
    window_open: Number(open),
  }).catch((error) => warn('metrics-unwritable', `The metrics were not written: ${messageOf(error)}.`));
}
