import { basename } from 'node:path/posix';
import type { FactSection, KernelFacts, SystemFacts, UnitState } from '../../model/facts.js';
import { linesOf } from '../../util/text.js';
import { packageCommands } from '../packages/catalogue.js';
import { assignmentsOf, blocksOf, fileLinesOf, wordsOf } from './blocks.js';
import commandsScript from './commands.sh';
import kernelScript from './kernel.sh';
import packagesScript from './packages.sh';
import systemScript from './system.sh';
import unitsScript from './units.sh';

const architectures: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64', loongarch64: 'loong64' };
const packageManagers: Record<string, SystemFacts['packageManager']> = { 'apt-get': 'apt', dnf: 'dnf', yum: 'yum' };
const selinuxModes: Record<string, SystemFacts['selinux']> = { 1: 'enforcing', 0: 'permissive' };

export const systemSection: FactSection<SystemFacts> = {
  script: systemScript,
  timeoutSeconds: 15,
  parse(output) {
    const blocks = blocksOf(output);
    const values = assignmentsOf(blocks.values);
    const os = assignmentsOf(blocks.os);
    const [kernel, machine] = wordsOf(blocks.uname);
    if (!kernel || !machine) throw new Error('uname printed nothing');
    return {
      hostname: values.hostname ?? '',
      osId: (os.ID ?? 'linux').toLowerCase(),
      osName: os.PRETTY_NAME ?? 'Linux',
      kernel,
      arch: architectures[machine] ?? machine,
      cpus: Number(blocks.cpus),
      memoryBytes: Number(wordsOf(blocks.memory)[1]) * 1024,
      machineId: values.machineId ?? '',
      productUuid: values.productUuid || null,
      networkStack: values.networkStack,
      cgroupVersion: values.cgroup === '2' ? 2 : 1,
      packageManager: packageManagers[values.packageManager ?? ''] ?? null,
      selinux: selinuxModes[values.selinux ?? ''] ?? 'disabled',
    };
  },
};

export const commandsSection: FactSection<Record<string, string>> = {
  script: commandsScript,
  timeoutSeconds: 15,
  env: () => ({ NODEJOIN_COMMANDS: [...packageCommands, 'iptables-legacy', 'iptables-nft'].join(' ') }),
  parse: (output) => Object.fromEntries(linesOf(output).map((path) => [basename(path), path])),
};

const units = wordsOf('kubelet docker containerd firewalld ufw NetworkManager chronyd chrony');

export const unitsSection: FactSection<Record<string, UnitState>> = {
  script: unitsScript,
  timeoutSeconds: 15,
  env: () => ({ NODEJOIN_UNITS: units.map((name) => `${name}.service`).join(' ') }),
  parse(output) {
    const blocks = blocksOf(output);
    const asked = wordsOf(blocks.asked);
    // By position: systemd names an alias after the unit that it stands for.
    const states = (blocks.states ?? '').trim().split(/\n\n+/).map(assignmentsOf);
    if (states.length !== asked.length) throw new Error(`systemctl told of ${states.length} of ${asked.length} units`);
    const stateOf = ({
      LoadState = 'not-found',
      ActiveState = '',
      UnitFileState,
    }: Record<string, string> = {}): UnitState => ({
      loaded: LoadState !== 'not-found',
      active: ['active', 'reloading'].includes(ActiveState),
      enabled: UnitFileState === 'enabled',
    });
    return Object.fromEntries(units.map((name) => [name, stateOf(states[asked.indexOf(`${name}.service`)])]));
  },
};

export const kernelSection: FactSection<KernelFacts> = {
  script: kernelScript,
  timeoutSeconds: 15,
  parse(output) {
    const { cmdline = '', controllers, modules, drivers } = blocksOf(output);
    return {
      commandLine: cmdline.trim(),
      controllers: wordsOf(controllers),
      modules: modules === undefined ? null : linesOf(modules).map((path) => basename(path, '.ko')),
      drivers: Object.fromEntries(
        fileLinesOf(drivers).map(({ file, line }) => [file.split('/')[4] ?? '', line.replace('DRIVER=', '')]),
      ),
    };
  },
};

export const packagesSection: FactSection<string[]> = {
  script: packagesScript,
  timeoutSeconds: 30,
  // The second letter of dpkg's status is `i` once a package is fully installed.
  parse: (output) =>
    linesOf(output).flatMap((line) => (line[1] === 'i' ? wordsOf(line.slice(3).replace(/\(.*?\)|,/g, '')) : [])),
};
