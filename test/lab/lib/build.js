// Builds what the lab is made of, once: each result is cached under a hash of its recipe.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeCalicoImages } from './calico.js';
import { ARCH, CACHE_DIR, LAB_DIR, LabError, PROFILES } from './layout.js';
import { writeRegistry } from './registry.js';
import { labFile, must, run, say } from './run.js';

/** Programs that the lab runs on the machine itself, and the Debian packages that hold them. */
const TOOLS = {
  mmdebstrap: ['mmdebstrap', 'debian-archive-keyring'],
  ip: ['iproute2'],
  nsenter: ['util-linux'],
  'ssh-keygen': ['openssh-client'],
  openssl: ['openssl'],
  curl: ['curl', 'ca-certificates'],
};

const MACHINE_TOOLS = { ...TOOLS, 'qemu-system-x86_64': ['qemu-system-x86'], 'mkfs.ext4': ['e2fsprogs'] };

const isInstalled = async (program) => (await run(['sh', '-c', 'command -v "$0"', program])).code === 0;

async function installTools(tools) {
  const packages = [];
  for (const [program, names] of Object.entries(tools)) {
    if (!(await isInstalled(program))) packages.push(...names);
  }
  if (packages.length === 0) return;
  if (!(await isInstalled('apt-get'))) throw new LabError(`Install these first: ${packages.join(', ')}.`);
  say(`installing ${packages.join(', ')}`);
  // One dead source need not stop the install, which has the last word.
  await run(['apt-get', '-qq', 'update']);
  await must([
    'env',
    'DEBIAN_FRONTEND=noninteractive',
    'apt-get',
    '-qq',
    '--yes',
    '--no-install-recommends',
    'install',
    ...packages,
  ]);
}

async function cached(name, recipe, make) {
  const key = createHash('sha256').update(recipe.join('')).digest('hex').slice(0, 12);
  const folder = join(CACHE_DIR, `${name}-${key}`);
  const stamp = join(folder, '.done');
  if (existsSync(stamp)) return folder;
  say(`building ${name}, once, in ${CACHE_DIR}`);
  await must(['rm', '-rf', '--one-file-system', folder]);
  mkdirSync(folder, { recursive: true });
  await make(folder);
  writeFileSync(stamp, '');
  return folder;
}

/** In a mount namespace of its own, so that an interrupted build leaves no mount behind. */
const runRecipe = (name, ...args) =>
  must(['unshare', '--mount', join(LAB_DIR, 'build', name), ...args], { label: name });

const buildSystem = () => cached('system', [labFile('build/system.sh')], (out) => runRecipe('system.sh', out));

/** Gives the folder with a virtual machine's kernel and disk. */
export async function buildMachine() {
  await installTools(MACHINE_TOOLS);
  const system = await buildSystem();
  return cached('vm', [system, labFile('build/vm.sh')], (out) => runRecipe('vm.sh', out, system));
}

/** Builds the same in `out`, with the files of `extra` on the disk. */
export async function buildMachineWith(extra, out) {
  await installTools(MACHINE_TOOLS);
  await runRecipe('vm.sh', out, await buildSystem(), extra);
}

/** Gives the folders of the disk layers (`system`, `containerd`), of the binaries and images (`kit`), and of Calico's images. */
export async function build(profileName, calico) {
  const profile = PROFILES[profileName];
  await installTools(TOOLS);
  const [system, binaries] = await Promise.all([
    buildSystem(),
    cached(`kubernetes-${profile.kubernetes}`, [labFile('build/binaries.sh')], (out) =>
      runRecipe('binaries.sh', out, profile.kubernetes, ARCH),
    ),
  ]);
  const suite = profile.containerdFrom;
  const containerd = suite
    ? await cached(`containerd-${suite}`, [labFile('build/containerd.sh')], (out) =>
        runRecipe('containerd.sh', out, suite),
      )
    : join(system, 'containerd');
  const sources = [
    'build/kit.sh',
    'lib/registry.js',
    ...readdirSync(join(LAB_DIR, 'images')).map((file) => `images/${file}`),
  ];
  const kit = await cached(
    `kit-${profileName}`,
    [system, binaries, containerd, profile.pause, ...sources.map(labFile)],
    async (out) => {
      await runRecipe('kit.sh', out, system, binaries, containerd);
      writeRegistry(out, profile);
    },
  );
  if (!calico) return { system, containerd, kit, calicoImages: undefined };
  const listing = await must(['find', calico, '-printf', '%P %s %T@\\n']);
  const recipe = [listing, labFile('lib/calico.js'), labFile('lib/registry.js')];
  return {
    system,
    containerd,
    kit,
    calicoImages: await cached('calico', recipe, (out) => writeCalicoImages(out, calico)),
  };
}
