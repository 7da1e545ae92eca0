import { overviewOf, type HostOverview } from '../expansion/overview.js';
import { emptyState, readState } from '../expansion/state.js';
import { isOpen, nextOpening, timeText } from '../expansion/windows.js';
import { explained, problemFrom } from '../model/errors.js';
import type { Finding } from '../model/report.js';
import type { Inventory } from '../model/settings.js';
import { latestRuns, type PastRun } from '../report/run-store.js';
import { printable, styleFor, table, type Style } from '../report/style.js';
import { redact } from '../util/secrets.js';
import { listOf } from '../util/text.js';
import type { Invocation } from '../workflow/job.js';
import { openSession } from '../workflow/session.js';
import { openWorkspace } from '../workflow/workspace.js';
import type { Command } from './command.js';

const runsShown = 5;
const runsSearched = 50;

const safe = (text: string): string => printable(redact(text));

function nodeCell({ node, state }: HostOverview, { color }: Style): string {
  if (!node) return '-';
  if (!node.registered) return color.yellow('placeholder');
  const marks = [
    node.ready ? 'Ready' : 'NotReady',
    ...(state === 'held' ? ['held'] : node.unschedulable ? ['cordoned'] : []),
  ];
  return (node.ready ? (marks.length > 1 ? color.yellow : color.green) : color.red)(marks.join(','));
}

function hostLines(hosts: HostOverview[], clusterKnown: boolean, style: Style): string[] {
  const rows = hosts.map((host) => [
    safe(host.name),
    host.inventory?.due.replace(/T.*/, '') ?? '-',
    host.config ? host.config.roles.join(',') || 'no role' : '-',
    clusterKnown ? nodeCell(host, style) : '?',
    safe(host.remark),
  ]);
  return table([['HOST', 'INVENTORY', 'CONFIG', 'CLUSTER', 'NOTE'].map(style.color.bold), ...rows]);
}

function runLines(runs: PastRun[], { color }: Style): string[] {
  if (runs.length === 0) return ['No runs are recorded on this machine.'];
  const rows = runs.map(({ id, started, report }) => [
    id,
    timeText(started),
    report?.command ?? '?',
    report?.outcome ?? 'running or killed',
    safe(report?.error?.code ?? listOf(report?.hosts.map(({ name }) => name) ?? [], 4)),
  ]);
  return table([['RUN', 'STARTED', 'COMMAND', 'OUTCOME', 'HOSTS'].map(color.bold), ...rows]);
}

function windowLines(inventory: Inventory | undefined, now: Date): string[] {
  const windows = inventory?.expansion.windows ?? [];
  if (windows.length === 0) return [];
  const next = isOpen(windows, now) ? undefined : nextOpening(windows, now);
  return [next ? `The next maintenance window opens at ${timeText(next)}.` : 'A maintenance window is open.'];
}

/** The files are worth showing even when the cluster is not to be had. */
function carryOn({ state, run }: Pick<Invocation, 'state' | 'run'>, thrown: unknown): undefined {
  const error = explained(thrown);
  if (error.outcome === 'invalid' || run.stop.aborted) throw error;
  state.tell(problemFrom(error));
  state.halt(error.outcome);
  return undefined;
}

export const status: Command = async (invocation) => {
  const { options, run } = invocation;
  const workspace = await openWorkspace(options);
  const { inventory, config } = workspace;
  const session = await openSession(invocation, workspace).catch((error) => carryOn(invocation, error));
  const state = inventory && session && (await readState(session.api).catch((error) => carryOn(invocation, error)));
  const past = latestRuns(run.stateFolder, runsSearched).filter(({ id }) => id !== run.id);
  const reports = past.flatMap((earlier) => earlier.report ?? []);
  const now = new Date();
  const hosts = overviewOf({
    inventory,
    config,
    nodes: session?.cluster.nodes,
    state: state ?? emptyState,
    reports,
    now,
  });
  const runs = past.slice(0, runsShown);

  const style = styleFor(process.stdout);
  const errorLines = ({ summary, evidence, remedy }: Finding): string[] =>
    [`error: ${summary}`, ...(evidence ? [`  seen: ${evidence}`] : []), `  next: ${remedy}`].map(safe);
  const sections = [
    hostLines(hosts, session !== undefined, style),
    windowLines(inventory, now),
    runLines(runs, style),
    invocation.state.findings.flatMap(errorLines),
  ];
  return {
    text: `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`,
    json: {
      hosts: hosts.map((host) => ({ outcome: 'ok', findings: [], skipped: [], actions: [], probes: [], ...host })),
      runs: runs.map(({ id, started, report: ended }) => ({
        id,
        started: started.toISOString(),
        command: ended?.command ?? null,
        outcome: ended?.outcome ?? null,
        hosts: ended?.hosts.map(({ name }) => name) ?? [],
      })),
    },
  };
};
