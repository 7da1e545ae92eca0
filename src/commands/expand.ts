import { agendaOf, describeTurn, heldNames, type Agenda } from '../expansion/agenda.js';
import { withNodes } from '../expansion/state.js';
import { idleLine } from '../expansion/summary.js';
import { isOpen, nextOpening, timeText } from '../expansion/windows.js';
import { configDiff } from '../kubekey-config/index.js';
import { withoutFix } from '../model/report.js';
import type { Inventory } from '../model/settings.js';
import { listOf } from '../util/text.js';
import { note, type Command, type Invocation } from './invocation.js';
import { announce } from './phases/announce.js';
import {
  addDue,
  addSpare,
  changeState,
  runAdd,
  wantedSpares,
  withoutFormerMembers,
  type Growth,
} from './phases/grow.js';
import { needInventory, openWorkspace } from './workspace.js';

function idle(invocation: Invocation, line: string): void {
  note(invocation, line);
  invocation.output = { text: `${line}\n` };
  invocation.leavesNoRecord = true;
}

async function look(growth: Growth): Promise<Agenda> {
  const { nodes } = growth.session.cluster;
  const state = await changeState(growth, (before) => withNodes(before, nodes));
  return agendaOf({ inventory: growth.inventory, nodes, state, now: new Date() });
}

async function dueNow(growth: Growth, { due, room }: Agenda): Promise<string[]> {
  const [queue, names]: [string[], string[]] = [[...due], []];
  while (queue.length > 0 && names.length < room)
    names.push(...(await withoutFormerMembers(growth, queue.splice(0, room - names.length))));
  return names;
}

async function preview(invocation: Invocation, growth: Growth, agenda: Agenda, spare?: string): Promise<void> {
  const { held, toFinish } = agenda;
  const joins = held.length > 0 ? [] : spare ? [spare] : await dueNow(growth, agenda);
  if (held.length > 0) note(invocation, `Nothing would be added before ${listOf(held)} had been verified.`);
  else if (growth.inventory.expansion.canary && joins.length > 1) {
    note(invocation, `${joins[0]} would go first, and ${listOf(joins.slice(1))} only if it is verified.`);
  }
  const names = [...toFinish, ...joins];
  if (names.length > 0) await (await import('./add.js')).checkHosts(invocation, growth.session, names);
}

/** Finishes what earlier runs left, then adds what is due, or else a spare. */
async function grow(invocation: Invocation, growth: Growth): Promise<void> {
  const { session } = growth;
  const { config } = session;
  const { held, toFinish } = await look(growth);
  if (toFinish.length > 0) await runAdd(invocation, growth, toFinish);
  const agenda = await look(growth);
  if (agenda.held.length === 0) {
    const added = await addDue(invocation, growth, agenda);
    // What was just released has yet to take its share of the load.
    if (added === 0 && held.length === 0) await addSpare(invocation, growth, await look(growth));
  }
  const diff = config && session.config && configDiff(config, session.config);
  invocation.report.configDiff = diff || undefined;
}

function explainRest(invocation: Invocation, { session }: Growth, { turns, due, limit }: Agenda): void {
  const { report, options } = invocation;
  const held = options.check ? [] : heldNames(session.cluster.nodes);
  if (held.length > 0) {
    if (report.outcome === 'ok') report.outcome = 'unverified';
    const problem = {
      id: 'expansion-stopped',
      summary: `No host is added while ${listOf(held)} is held.`,
      evidence: '',
      remedy: 'Mend the node, and the next run releases it; or take it out with "nodejoin remove".',
    } as const;
    report.findings.push(withoutFix({ ...problem, severity: 'warning' }));
  }
  const tried = new Set(report.hosts.map(({ name }) => name));
  const left = due.filter((name) => !tried.has(name));
  const why =
    held.length > 0 || report.hosts.some(({ outcome }) => !['ok', 'fixable'].includes(outcome)) ? '' : ` (${limit})`;
  if (left.length > 0) note(invocation, `Left for a later run${why}: ${listOf(left)}.`);
  for (const [name, standing] of turns) {
    if (standing.kind === 'backing-off') note(invocation, `${name}: ${describeTurn(standing)}.`);
  }
}

async function run(invocation: Invocation, growth: Growth): Promise<void> {
  const agenda = await look(growth);
  const hasWork = agenda.held.length + agenda.toFinish.length > 0 || (agenda.due.length > 0 && agenda.room > 0);
  const wanted = hasWork ? undefined : await wantedSpares(growth, agenda).next();
  if (wanted?.done) return idle(invocation, idleLine(await look(growth), wanted.value));

  const { playbook } = growth.session;
  if (playbook.verify.jobs.length > 0) await (await import('../verify/index.js')).checkSmokeJobs(playbook);
  if (invocation.options.check) {
    if (wanted) note(invocation, wanted.value.why);
    await preview(invocation, growth, agenda, wanted?.value.name);
  } else {
    // Only now, so that a timer's idle runs never turn an operator away. All is decided again under the lock.
    await growth.session.lock();
    await grow(invocation, growth);
  }
  const last = await look(growth);
  if (invocation.report.hosts.length === 0 && last.held.length === 0) idle(invocation, idleLine(last, undefined));
  else explainRest(invocation, growth, last);
}

function closedLine({ expansion: { windows } }: Inventory): string {
  const next = nextOpening(windows, new Date());
  return `Nothing to do: outside the maintenance windows${next ? `; the next opens at ${timeText(next)}` : ''}.`;
}

export const expand: Command = async (invocation) => {
  const { options } = invocation;
  const inventory = await needInventory(options);
  const open = isOpen(inventory.expansion.windows, new Date());
  const seen: { open: boolean; growth?: Growth } = { open };
  // As a tidy-up it also sees a run that ends in an error, and it comes after the lock is given back.
  if (!options.check) invocation.defer(() => announce(invocation, inventory, seen));

  const workspace = await openWorkspace(options, inventory);
  if (!open) return idle(invocation, closedLine(inventory));
  const session = await (await import('./session.js')).openSession(invocation, workspace);
  seen.growth = { session, inventory, isPreview: options.check ?? false };
  await run(invocation, seen.growth);
};
