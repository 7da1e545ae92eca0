// Virtual machines, for what a shared kernel cannot show. They reach nothing but the wire that they are given.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildMachine } from './build.js';
import { addressOf, macOf } from './layout.js';
import { collect, must, waitFor } from './run.js';

const BOOT_MS = 600_000;

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** `wire` is a -netdev of qemu's, and `inside` the command that enters the network namespace that has it. */
export async function boot(name, image, folder, wire, inside = []) {
  const port = await freePort();
  const consoleFile = join(folder, `${name}.console`);
  const identity = `systemd.hostname=${name} systemd.machine_id=${randomUUID().replaceAll('-', '')} systemd.setenv=LAB_ADDRESS=${addressOf(name)}`;
  const options = [
    ['-nodefaults', '-display', 'none', '-accel', 'tcg', '-m', '2048', '-serial', `file:${consoleFile}`],
    ['-kernel', join(image, 'kernel')],
    ['-append', `root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet mitigations=off ${identity}`],
    // What the machine writes lasts through its reboots, and ends with this process.
    ['-drive', `file=${join(image, 'disk')},format=raw,if=none,id=disk,snapshot=on`],
    ['-device', 'nvme,drive=disk,serial=lab'],
    ['-netdev', `${wire},id=wire`],
    ['-device', `virtio-net-pci,netdev=wire,romfile=,mac=${macOf(name)}`],
    ['-netdev', `user,id=login,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22`],
    ['-device', 'virtio-net-pci,netdev=login,romfile='],
  ];
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', ...inside, 'qemu-system-x86_64', ...options.flat()]);
  const ended = collect(child);
  const login = { address: '127.0.0.1', port, user: 'root', identityFile: join(image, 'id') };
  const settings = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'LogLevel=ERROR', 'ConnectTimeout=20'];
  const ssh = ['ssh', '-F', 'none', ...settings.map((it) => `-o${it}`), '-i', login.identityFile, '-p', `${port}`];

  /** Runs a script that stops at its first failing command, and gives its stdout. */
  const sh = (script) =>
    must([...inside, ...ssh, 'root@127.0.0.1', 'bash -e'], { input: script, label: `${name}: ${script}` });
  const bootId = () => sh('systemctl is-system-running --wait >/dev/null || true; cat /proc/sys/kernel/random/boot_id');
  async function awaitBoot(earlier) {
    const isUp = async () => child.exitCode !== null || (await bootId()) !== earlier;
    await waitFor(isUp, { timeoutMs: BOOT_MS, intervalMs: 2000, what: `${name} to boot` }).catch((error) => {
      throw new Error(`${error.message}\n${readFileSync(consoleFile, 'utf8').slice(-2000)}`);
    });
    if (child.exitCode !== null) throw new Error(`qemu ended: ${(await ended).stderr}`);
  }
  return {
    name,
    login,
    sh,
    awaitBoot,
    async reboot() {
      await awaitBoot(await bootId().finally(() => sh('systemd-run --quiet --on-active=1 systemctl reboot')));
    },
    stop: () => (child.kill('SIGKILL'), ended),
  };
}

/** Two machines on a wire of their own. Returns when both take a login. */
export async function startMachines(firstName, secondName) {
  const image = await buildMachine();
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-vm-'));
  const wire = `stream,addr.type=unix,addr.path=${join(folder, 'wire')}`;
  const machines = [];
  async function stop() {
    await Promise.all(machines.map((machine) => machine.stop()));
    rmSync(folder, { recursive: true });
  }
  try {
    machines.push(await boot(firstName, image, folder, `${wire},server=on`));
    await waitFor(() => existsSync(join(folder, 'wire')), { what: 'the first machine to offer its wire' });
    machines.push(await boot(secondName, image, folder, `${wire},server=off`));
    await Promise.all(machines.map((machine) => machine.awaitBoot()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { machines, stop };
}
