// The runner: it alone owns signals, tidying up, the final output and the exit code.
import { setMaxListeners } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { Command, Invocation } from '../commands/invocation.js';
import type { Options } from '../commands/options.js';
import { tidyAfterKilledRuns } from '../engines/kubekey/private-files.js';
import { explained, invalidInput, messageOf } from '../model/errors.js';
import { exitCodes, gravest, type Report } from '../model/report.js';
import { renderJunit } from '../report/junit.js';
import { createRun, defaultStateFolder, discardRun, newRunId, saveReport } from '../report/run-store.js';
import { scrubbed } from '../report/scrub.js';
import { plainStyle, styleFor } from '../report/style.js';
import { renderPlan, renderReport } from '../report/terminal.js';
import { createUi } from '../report/ui.js';
import { rememberNames, rememberSecret } from '../util/secrets.js';
import { secretsWithin } from '../util/spot-secrets.js';
import { deliver } from './output.js';
import { listenForSignals } from './signals.js';

// These ask nothing and draw nothing, so that a timer's idle run is one line.
const unattended = ['expand'];
const unrecorded = ['', 'status', 'schedule', 'config hosts'];

const commands = {
  add: async (): Promise<Command> => (await import('../commands/add.js')).add,
  check: async (): Promise<Command> => (await import('../commands/add.js')).check,
  verify: async (): Promise<Command> => (await import('../commands/verify.js')).verify,
  clean: async (): Promise<Command> => (await import('../commands/clean.js')).clean,
  remove: async (): Promise<Command> => (await import('../commands/remove.js')).remove,
  expand: async (): Promise<Command> => (await import('../commands/expand.js')).expand,
  schedule: async (): Promise<Command> => (await import('../commands/schedule.js')).schedule,
  status: async (): Promise<Command> => (await import('../commands/status.js')).status,
  'config hosts': async (): Promise<Command> => (await import('../commands/config.js')).configHosts,
  'config add': async (): Promise<Command> => (await import('../commands/config.js')).configAdd,
};

export type CommandName = keyof typeof commands;

function recordError({ report, run, options }: Invocation, thrown: unknown): void {
  const { code, message, remedy, evidence, file, line, outcome, cause } = explained(thrown);
  const stack = code === 'unexpected' && cause instanceof Error ? cause.stack : undefined;
  run.log(`error ${code}: ${stack ?? message}`);
  report.error = { code, message, remedy, evidence: options.verbose ? (stack ?? evidence) : evidence, file, line };
  report.outcome = outcome;
  // A host that was still on its way has not ended well.
  for (const host of report.hosts) if (host.outcome === 'ok' && !isFinished(host)) host.outcome = outcome;
}

function isFinished({ state, actions, probes }: Report['hosts'][number]): boolean {
  return (
    (state === 'member' ? probes.length > 0 : actions.length > 0) && actions.every(({ status }) => status === 'done')
  );
}

function writeJunit(invocation: Invocation, file: string): void {
  try {
    writeFileSync(file, renderJunit(scrubbed(invocation.report)));
  } catch (error) {
    invocation.ui.say(`Could not write the JUnit report: ${messageOf(error)}`);
    invocation.report.outcome = gravest([invocation.report.outcome, 'failed']);
  }
}

async function execute(name: string, load: () => Promise<Command>, names: string[], options: Options): Promise<never> {
  // A closed pipe or a hung-up terminal must not end a run halfway.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const interruption = listenForSignals((line) => ui.say(line));
  // A stray failure stops the run like any other, with its report and its tidying up.
  process.on('uncaughtException', (error) => interruption.abort(explained(error)));
  setMaxListeners(0, interruption.stop, interruption.kill);
  const run = createRun(defaultStateFolder(), newRunId(), { stop: interruption.stop, kill: interruption.kill });
  rememberNames(run.id, run.stateFolder, process.env.HOME, process.env.USER, options.user, ...names);
  const isLive = styleFor(process.stderr).width !== Infinity && !options.verbose;
  const ui = createUi({
    mode: unattended.includes(name) && !options.verbose ? 'quiet' : isLive ? 'live' : 'lines',
    mayAsk: !unattended.includes(name) && Boolean(process.stdin.isTTY && process.stderr.isTTY),
    log: (line) => run.log(line),
  });
  const report: Report = {
    schemaVersion: 1,
    command: name,
    runId: run.id,
    outcome: 'ok',
    findings: [],
    skipped: [],
    hosts: [],
    notes: [],
  };
  const viewOf = (stream: NodeJS.WriteStream): Parameters<typeof renderPlan>[1] => ({
    ...styleFor(stream),
    verbose: options.verbose ?? false,
  });
  const tidyUps: (() => Promise<void> | void)[] = [];
  let shownPlan: Report | undefined;
  const invocation: Invocation = {
    options,
    run,
    ui,
    report,
    leavesNoRecord: unrecorded.includes(name),
    abort: interruption.abort,
    defer: (tidy) => tidyUps.unshift(tidy),
    showPlan() {
      const plan = scrubbed(report);
      run.log(`plan\n${renderPlan(plan, { ...viewOf(process.stderr), ...plainStyle })}`);
      if (unattended.includes(name)) return;
      shownPlan = plan;
      process.stderr.write(`\n${renderPlan(plan, viewOf(process.stderr))}\n`);
    },
  };

  try {
    const [command] = await Promise.all([load(), tidyAfterKilledRuns(run)]);
    await command(invocation, names);
  } catch (error) {
    recordError(invocation, run.stop.aborted ? run.stop.reason : error);
  }
  for (const tidy of tidyUps)
    await Promise.resolve()
      .then(tidy)
      .catch((error) => run.log(`tidying up: ${messageOf(error)}`));

  report.outcome = gravest([report.outcome, ...report.hosts.map(({ outcome }) => outcome)]);
  if (options.junit) writeJunit(invocation, options.junit);
  const document = scrubbed({ ...report, ...invocation.output?.json });
  if (invocation.leavesNoRecord || report.error?.code === 'usage') discardRun(run);
  else saveReport(run, document);

  const stream = !options.json && report.error && report.hosts.length === 0 ? process.stderr : process.stdout;
  const ownText = report.error ? undefined : invocation.output?.text;
  const gap = shownPlan || (stream.isTTY && report.hosts.length > 0) ? '\n' : '';
  const result = options.json
    ? `${JSON.stringify(document, null, 2)}\n`
    : (ownText ?? gap + renderReport(scrubbed(report), viewOf(stream), shownPlan));
  if (!(await deliver(stream, result))) report.outcome = gravest([report.outcome, 'failed']);
  process.exit(report.outcome === 'interrupted' ? (interruption.exitCode() ?? 130) : exitCodes[report.outcome]);
}

export function runCommand(name: CommandName, names: string[], options: Options): Promise<never> {
  return execute(name, commands[name], names, options);
}

/** A command line that cannot be read ends like any other bad input. `name` is empty if it names no command. */
export function refuseUsage(name: string, message: string, json: boolean): Promise<never> {
  // The message quotes an unknown option whole, be it --password=….
  secretsWithin(process.argv.slice(2).join(' ')).forEach(rememberSecret);
  const error = invalidInput(message, { code: 'usage', remedy: `See \`nodejoin ${name}${name && ' '}--help\`.` });
  return execute(name, () => Promise.reject(error), [], { json, kkArgs: [] });
}
