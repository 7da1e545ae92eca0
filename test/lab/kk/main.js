// A stand-in for KubeKey's kk, for the lab alone. It has kk's flags, lines and traps, and it does a
// real `kubeadm join` over SSH.  Usage: main.js RELEASE ARGV0 ARGUMENT...
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { recordCall } from './controls.js';
import { Quit, createLog } from './log.js';
import { RELEASES, SUPPORTED_KUBERNETES } from './releases.js';

const [name, argv0, ...args] = process.argv.slice(2);
const release = { name, ...RELEASES[name] };

function version(flags) {
  const [flag, value] = flags;
  const print = name === '4' ? console.error : console.log;
  if (!flag) print(release.banner);
  else if (flag === '--show-supported-k8s' && name !== '4') print(SUPPORTED_KUBERNETES.join('\n'));
  else if (name === '3.1' && flag === '-o' && value === 'short') print(`v${release.version}`);
  else if (name === '4' && ['-s', '--short'].includes(flag)) print(`v${release.version}`);
  else if (name !== '3.1' && flag === '--short') print(`${release.version}+g0000000`);
  else throw new Quit(`Error: unknown flag: ${flag}`);
}

function parseFlags(flags) {
  // Go takes --flag=false for a switch, and parseArgs does not.
  const plain = flags.flatMap((flag) => {
    const [, key, value] = flag.match(/^--([\w-]+)=(true|false)$/) ?? [];
    if (release.flags[key]?.type !== 'boolean') return [flag];
    return value === 'true' ? [`--${key}`] : [];
  });
  try {
    return parseArgs({ args: plain, options: release.flags }).values;
  } catch (error) {
    throw new Quit(`Error: unknown flag: ${error.message.match(/'([^']*)'/)?.[1]}`);
  }
}

async function add(flags) {
  const options = parseFlags(flags);
  const file = name === '4' ? options.inventory : options.filename;
  if (!file)
    throw new Quit('Error: given no config, kk would take this machine for the cluster; the stand-in stops here');
  recordCall(args, file);
  // Only now, so that `version` answers about as fast as the real kk's does.
  const [{ addNodes }, { readCluster, readInventory }] = await Promise.all([
    import('./add-nodes.js'),
    import('./config.js'),
  ]);
  const workDir = resolve(options.workdir ?? join(name === '4' ? '.' : dirname(argv0), 'kubekey'));
  const cluster = name === '4' ? readInventory(options) : readCluster(file, name);
  await addNodes({ release, options, cluster, workDir, log: createLog(name, workDir) });
}

console.error(`This is a stand-in for kk ${name}, not KubeKey.`);
try {
  if (args[0] === 'version') version(args.slice(1));
  else if (args[0] === 'add' && args[1] === 'nodes') await add(args.slice(2));
  else throw new Quit('Error: the stand-in knows only "version" and "add nodes"');
} catch (error) {
  if (!(error instanceof Quit)) throw error;
  if (error.message) (error.exitCode === 0 ? console.log : console.error)(error.message);
  process.exitCode = error.exitCode;
}
