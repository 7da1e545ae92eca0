// Switching hosts on and off.
import { spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCgroup, destroyCgroups } from './cgroups.js';
import { blueprint, createDisk } from './disks.js';
import { LAB_DIR, LabError, addressOf, hostDir, macOf } from './layout.js';
import { must, onHost, run, sh, waitFor } from './run.js';

/** The machine's id for a host's process 1, or undefined when the host is off. */
export function initPid(host) {
  try {
    const [pid, started] = readFileSync(join(hostDir(host), 'init'), 'utf8')
      .trim()
      .split(' ');
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
    return started && stat[21] === started && stat[2] !== 'Z' ? Number(pid) : undefined;
  } catch {
    return undefined;
  }
}

export const isRunning = (host) => initPid(host) !== undefined;

const cgroupsOf = (state, host) => state.cgroups.map((folder) => join(folder, host));

/** Boots a host, on a new disk if it has none, and returns when it has finished starting. */
export async function powerOn(state, host) {
  if (isRunning(host)) return;
  const dir = hostDir(host);
  if (existsSync(dir)) await powerOff(state, host);
  else await createDisk(state, host);
  cgroupsOf(state, host).forEach(createCgroup);
  writeFileSync(join(dir, 'cgroups'), cgroupsOf(state, host).join('\n') + '\n');

  const { layers, binds, init } = blueprint(state, host);
  const logFile = join(dir, 'boot.log');
  const log = openSync(logFile, 'w');
  const child = spawn(join(LAB_DIR, 'host/power-on.sh'), init, {
    cwd: '/',
    detached: true,
    stdio: ['ignore', log, log],
    env: {
      PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
      NAME: host,
      ADDRESS: addressOf(host),
      MAC: macOf(host),
      DIR: dir,
      LAYERS: layers.join(':'),
      BINDS: binds.map((pair) => pair.join('\t')).join('\n'),
      FABRIC_PID: String(initPid('fabric')),
    },
  });
  child.unref();
  closeSync(log);
  await waitFor(() => isRunning(host) || child.exitCode !== null, { intervalMs: 20, what: `${host} to boot` });
  if (!isRunning(host)) throw new LabError(`${host} did not boot:\n${readFileSync(logFile, 'utf8')}`);
  await sh(host, init[0].endsWith('systemd') ? AWAIT_SYSTEMD : AWAIT_PORT, {
    args: [host === 'fabric' ? '443' : '22'],
  });
}

// A failed unit leaves the system "degraded", which a test may have intended.
const AWAIT_SYSTEMD = `timeout 120 sh -c '
  until [ -S /run/systemd/private ]; do sleep 0.05; done
  until systemctl is-system-running --wait | grep -qE "running|degraded"; do sleep 0.05; done'`;
const AWAIT_PORT = `timeout 120 sh -c "until ss -Hltn sport = $1 | grep -q .; do sleep 0.05; done"`;

/** Cuts the power; the disk stays. */
export async function powerOff(state, host) {
  const pid = initPid(host);
  if (pid) process.kill(pid, 'SIGKILL');
  // The kernel frees a network namespace in its own time, and the port's name is needed sooner.
  await Promise.all([run(onHost('fabric', ['ip', 'link', 'delete', host])), destroyCgroups(cgroupsOf(state, host))]);
  rmSync(join(hostDir(host), 'init'), { force: true });
}

export async function discard(state, host) {
  await powerOff(state, host);
  await must(['rm', '-rf', '--one-file-system', hostDir(host)]);
}
