// What tests use to drive the lab. See docs/lab.md.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { LAB_DIR, PROFILES, REGISTRY, configFile, readState } from './lib/layout.js';
import { collect, must, onHost, run, sh as shOn, waitFor, writeOn } from './lib/run.js';

export { CHECKOUT, REGISTRY, WORK_DIR, addressOf } from './lib/layout.js';
export { kubectl, kubectlJson, waitFor } from './lib/run.js';

/** 'current', 'legacy' or 'newest'. */
export const profile = process.env.NODEJOIN_LAB_PROFILE ?? readState()?.profile ?? 'current';

/** 'flannel', 'calico-vxlan' or 'calico-bgp'. */
export const cni = readState()?.cni ?? 'flannel';

export const images = {
  pause: `${REGISTRY}/kubesphere/pause:${PROFILES[profile].pause}`,
  busybox: `${REGISTRY}/library/busybox:1.36`,
  olderBusybox: `${REGISTRY}/library/busybox:1.35`,
};

/** Runs a command of cli.js, and gives its stdout. Throws on failure. */
export const lab = (...args) =>
  must([process.execPath, join(LAB_DIR, 'cli.js'), ...args], { label: `lab ${args.join(' ')}` });

/** Runs a program as root on a host, and gives `{ code, stdout, stderr }`. */
export const exec = (host, argv, { input } = {}) => run(onHost(host, argv), { input });

/** Runs a bash script that stops at its first failure, and gives its stdout. Throws on failure. */
export const sh = (host, script, { input } = {}) => shOn(host, script, { input });

/** Writes a file on a host, with its folders. The path is absolute. */
export const writeFile = writeOn;

/**
 * Starts a program on a host. `done` resolves as `exec` does, `output()` is both streams so far, and
 * `kill(signal)` signals the program itself.
 */
export function spawnOn(host, argv) {
  const pidFile = `/run/lab-job-${process.pid}-${process.hrtime.bigint()}`;
  const [program, ...args] = onHost(host, ['sh', '-c', 'echo $$ >"$0"; exec "$@"', pidFile, ...argv]);
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const done = collect(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const kill = async (signal = 'SIGTERM') => {
    const pid = await waitFor(() => sh(host, `cat ${pidFile}`), { intervalMs: 20 });
    if (child.exitCode === null && child.signalCode === null) await exec(host, ['kill', '-s', signal, pid.trim()]);
  };
  return { done, kill, output: () => output };
}

/** Runs the built nodejoin on the bastion. With --json, `report` is the parsed document. */
export async function nodejoin(...args) {
  const result = await exec('bastion', ['nodejoin', ...args]);
  if (!args.includes('--json')) return result;
  try {
    return { ...result, report: JSON.parse(result.stdout) };
  } catch (error) {
    throw new Error(`nodejoin exited ${result.code} without a report:\n${result.stdout}${result.stderr}`, {
      cause: error,
    });
  }
}

export const reset = (...hosts) => lab('reset', ...hosts);
export const fault = (name, host) => lab('fault', name, host);
export const heal = (...hosts) => lab('heal', ...hosts);

/** The text of config-sample.yaml, or of inventory.yaml under kk 4. */
export const readConfig = () => sh('bastion', `cat ${configFile(readState())}`);

/** The commands and API requests that the bastion's latest run sent, from its journal. */
export async function lastRoundTrips() {
  const journal = await sh('bastion', 'cd ~/.local/state/nodejoin/runs && cat "$(ls -t | head -1)/journal.log"');
  const [, commands, requests] = /round trips: (\d+) commands, (\d+) API/.exec(journal).map(Number);
  return { commands, requests };
}

const KK_CONTROLS = '/run/kk-stand-in';

/**
 * Makes the stand-in kk wait at 'connected', 'os-prepared', 'before-join' or 'after-join'.
 * `reached()` resolves to its process id on the bastion once it is there; `resume()` lets it go on.
 */
export async function pauseKk(step) {
  await sh('bastion', `mkdir -p ${KK_CONTROLS}; cd ${KK_CONTROLS}; rm -f paused; cat >pause-at`, { input: step });
  const pausedPid = async () => Number(await sh('bastion', `cat ${KK_CONTROLS}/paused`));
  return {
    reached: (timeoutMs = 180_000) => waitFor(pausedPid, { timeoutMs, what: `kk to reach ${step}` }),
    resume: () => sh('bastion', `rm -f ${KK_CONTROLS}/pause-at`),
  };
}

/** Each `add nodes` that the stand-in has been given since `lab kk`, as `{ pid, args, zone, config }`. */
export async function kkCalls() {
  const { stdout } = await exec('bastion', ['cat', `${KK_CONTROLS}/calls`]);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
