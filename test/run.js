// `npm test`, `test:fast` and `test:full`: static checks, unit tests, then the lab tests on each profile.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

const root = resolve(import.meta.dirname, '..');
const mode = process.argv[2];
const labProjects = { fast: [], standard: ['e2e'], full: ['e2e', 'full'] }[mode];
const profiles = ['current', 'legacy', ...(mode === 'full' ? ['newest'] : [])];
const isRootOnLinux = process.platform === 'linux' && process.getuid() === 0;
const failed = [];
const failedTests = [];
const leftOut = [];

// The children get a Ctrl-C too; this process stays to take the lab down.
let isInterrupted = false;
process.on('SIGINT', () => {});

function run(command, args, env = {}) {
  const PATH = [join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter);
  const { status, signal } = spawnSync(command, args, {
    cwd: root,
    stdio: 'inherit',
    env: { ...process.env, PATH, ...env },
  });
  isInterrupted ||= signal === 'SIGINT' || status === 130;
  return status === 0;
}

function step(title, command, args, env) {
  if (isInterrupted) return false;
  const began = Date.now();
  console.log(`\n== ${title}`);
  const passed = run(command, args, env);
  console.log(`== ${title}: ${passed ? 'passed' : 'FAILED'} in ${Math.round((Date.now() - began) / 1000)} s`);
  if (!passed) failed.push(title);
  return passed;
}

function testStep(title, project, env) {
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-failures-'));
  const file = join(folder, 'notes');
  writeFileSync(file, '');
  const reporters = ['--reporter=default', '--reporter=./test/failure-reporter.js'];
  step(title, 'vitest', ['run', '--project', project, ...reporters], { ...env, NODEJOIN_TEST_FAILURES: file });
  failedTests.push(...(readFileSync(file, 'utf8').match(/.+/g) ?? []).map((line) => JSON.parse(line)));
  rmSync(folder, { recursive: true });
}

const has = (command) => spawnSync('sh', ['-c', `PATH=$PATH:/usr/sbin:/sbin command -v ${command}`]).status === 0;

// Unit tests run host scripts for real in throwaway namespaces, and skip where these are missing.
const debianPackages = {
  shellcheck: 'shellcheck',
  socat: 'socat',
  setfacl: 'acl',
  dnf: 'dnf',
  rpmbuild: 'rpm',
  createrepo_c: 'createrepo-c',
  nft: 'nftables',
  ip: 'iproute2',
  curl: 'curl',
  openssl: 'openssl',
  'ssh-keygen': 'openssh-client',
};
const missingTools = () => Object.keys(debianPackages).filter((command) => !has(command));

function installTools() {
  const packages = missingTools().map((command) => debianPackages[command]);
  if (packages.length === 0 || !isRootOnLinux || !has('apt-get')) return;
  run('apt-get', ['update', '-qq']);
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], {
    DEBIAN_FRONTEND: 'noninteractive',
  });
}

const shellScripts = ['src', 'test', 'scripts', 'playbooks'].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((file) => file.endsWith('.sh'))
    .map((file) => join(folder, file)),
);

installTools();
// A first build of the lab mostly waits for downloads, so it goes on beside the checks. `lab up` repeats what fails.
const usesLab = labProjects.length > 0 && isRootOnLinux;
const labBuilt =
  usesLab && once(spawn('node', ['test/lab/cli.js', 'build', ...profiles], { cwd: root, stdio: 'inherit' }), 'exit');

step('build', 'node', ['scripts/build.js']);
step('ESLint', 'eslint', ['.']);
step('Prettier', 'prettier', ['--check', '--log-level', 'warn', '.']);
step('type checker', 'tsc', []);
if (has('shellcheck')) step('shellcheck', 'shellcheck', ['.ci/run', ...shellScripts]);
for (const tool of missingTools()) leftOut.push(`what needs ${tool}: it is not installed`);
testStep('unit tests', 'unit');

// A real kk has a lab to itself, so the other steps must not see it.
const realKks = process.env.NODEJOIN_LAB_KK?.split(delimiter) ?? [];
delete process.env.NODEJOIN_LAB_KK;
const isKk3 = (kk) => /Version:"v3\./.test(spawnSync(kk, ['version']).stdout);

function inLab(profile, cni, projects) {
  const title = cni === 'flannel' ? profile : cni;
  if (!step(`lab up, ${title}`, 'node', ['test/lab/cli.js', 'up', '--profile', profile, '--cni', cni])) return;
  for (const project of projects) testStep(`${project} tests, ${title}`, project, { NODEJOIN_LAB_PROFILE: profile });
}

function onOtherStacks() {
  testStep('control-plane tests', 'control-plane', { NODEJOIN_LAB_KK: realKks.find(isKk3) });
  inLab('newest', 'flannel', ['e2e']);
  if (process.env.NODEJOIN_LAB_CALICO)
    for (const cni of ['calico-vxlan', 'calico-bgp']) inLab('current', cni, ['calico']);
  else leftOut.push('the tests on Calico: NODEJOIN_LAB_CALICO is not set');
  if (realKks.length === 0) leftOut.push('the tests with a real kk: NODEJOIN_LAB_KK is not set');
  for (const kk of realKks) testStep(`kk tests, ${kk}`, 'kk', { NODEJOIN_LAB_KK: kk });
  if (process.arch === 'x64') testStep('virtual machine tests', 'vm');
  else leftOut.push('the virtual machines: their disk is built on amd64');
}

if (labProjects.length > 0 && !isRootOnLinux) leftOut.push('the lab tests: they need Linux and root');
else if (usesLab) {
  await labBuilt;
  // `quorum` changes the cluster for good, so it comes last.
  inLab('current', 'flannel', [...labProjects, 'quorum']);
  inLab('legacy', 'flannel', labProjects);
  if (mode === 'full') onOtherStacks();
  if (!run('node', ['test/lab/cli.js', 'down'])) failed.push('lab down');
}

// The first failure comes last, since the others often follow from it.
for (const note of failedTests.toReversed()) console.log(`\n${note}`);
for (const reason of leftOut) console.log(`\nLeft out ${reason}.`);
if (process.env.CI === 'true' && leftOut.length > 0) failed.push('nothing may be left out in CI');
console.log(failed.length > 0 ? `\nFAILED: ${failed.join('; ')}` : '\nAll passed.');
process.exit(failed.length > 0 || isInterrupted ? 1 : 0);
