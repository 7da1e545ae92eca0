// One trial cuts a job off at a moment and in a manner that its seed picks, and runs the same command again.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { exec, kubectl, lab, nodejoin, readConfig, reset, sh, spawnOn, waitFor, writeFile } from '../lab/harness.js';
import { expectCode, expectReleased, findNode } from './lab-cluster.js';
import { configFlags, expectNoTraces } from './lab-kk.js';
import { watchNode } from './lab-watch.js';

const folder = '/root/trial';
const inventory = `version: 1
hosts:
  - { name: host-d, address: 192.0.2.14, user: deploy, password: { file: password }, due: now }
`;

// In this order, `remove` finds the node that the trial before it has joined.
const jobs = [
  { args: ['add', 'host-d', '--yes', '--engine', 'kubeadm'], kk: '3.1' },
  { args: ['remove', 'host-d', '--yes'], kk: '3.1' },
  { args: ['add', 'host-d', '--yes'], kk: '3.1' },
  { args: ['add', 'host-d', '--yes'], kk: '4' },
  { args: ['expand'], kk: '3.1' },
];
const manners = ['kill', 'drop', 'kill', 'drop', 'hang up'];

const draw = (seed, what) => createHash('sha256').update(`${seed} ${what}`).digest().readUInt32BE() / 2 ** 32;
const pick = (seed, what, choices) => choices[Math.floor(draw(seed, what) * choices.length)];

export function trialOf(seed) {
  const job = jobs[seed % jobs.length];
  // In turn, so that every job meets every manner.
  const manner = manners[Math.floor(seed / jobs.length) % manners.length];
  const moment = draw(seed, 'moment');
  const dropped = pick(seed, 'hosts', [['host-d'], ['host-a'], ['host-a', 'host-b', 'host-c', 'host-d']]);
  const how = manner === 'drop' ? `drop ${dropped.join(', ')}` : manner;
  const title = `seed ${seed}: ${how} at ${Math.round(moment * 100)}% of ${job.args.join(' ')} (kk ${job.kk})`;
  return { seed, job, manner, moment, dropped, title };
}

const config = (kk) => (kk === '4' ? configFlags(kk) : ['-f', 'config-sample.yaml']);
const argsOf = ({ args, kk }) => [...args, '-i', `${folder}/inventory.yaml`, ...config(kk)];
const isRemoval = ({ args }) => args[0] === 'remove';
const withoutHost = (text) => text.replace(/^( +)host-d:\n(\1 .*\n)+|^.*host-d.*\n/gm, '');

let installedKk;
const lengthsMs = new Map();

export async function endTrials() {
  await Promise.all([reset('host-d'), sh('bastion', `rm -rf ${folder}`)]);
  await kubectl('-n', 'kube-system', 'delete', 'configmap', 'nodejoin', '--ignore-not-found');
  await lab('kk', '3.1');
  installedKk = undefined;
}

async function setUp(job) {
  const node = await findNode('host-d');
  if (isRemoval(job) && installedKk === job.kk && node && !node.spec.unschedulable) return;
  await Promise.all([
    reset('host-d'),
    kubectl('-n', 'kube-system', 'delete', 'configmap', 'nodejoin', '--ignore-not-found'),
    writeFile('bastion', `${folder}/inventory.yaml`, inventory),
    writeFile('bastion', `${folder}/password`, 'lab-password\n'),
  ]);
  if (installedKk !== job.kk) await lab('kk', (installedKk = job.kk));
  if (isRemoval(job)) expectCode(await nodejoin(...argsOf(jobs[0])), 0);
}

/** Times each job once, so that the moments cover all of it on a machine of any speed. */
export async function timeJobs() {
  for (const job of jobs) {
    await setUp(job);
    const began = Date.now();
    expectCode(await nodejoin(...argsOf(job)), 0);
    lengthsMs.set(job, Date.now() - began);
  }
}

/** Runs it on a terminal of its own. Gives how to signal nodejoin, and how to close that terminal. */
async function startOnTerminal(args) {
  await sh('bastion', `rm -f ${folder}/pid`);
  const command = `echo $$ >${folder}/pid; exec nodejoin ${args.join(' ')}`;
  const terminal = spawnOn('bastion', ['script', '-qefc', command, '/dev/null']);
  const pid = (await waitFor(() => sh('bastion', `cat ${folder}/pid`), { intervalMs: 20 })).trim();
  const signal = async (name) => (await exec('bastion', ['kill', '-s', name, pid])).code === 0;
  return { terminal, signal };
}

async function dropConnections(hosts) {
  const results = await Promise.all(hosts.map((host) => exec(host, ['pkill', '-KILL', '-f', '^sshd: (root|deploy)'])));
  return results.some(({ code }) => code === 0);
}

/** Gives what the run printed, or nothing if it had ended before the moment came. */
async function interrupt({ job, manner, dropped }, afterMs) {
  const { terminal, signal } = await startOnTerminal(argsOf(job));
  await Promise.race([sleep(afterMs), terminal.done]);
  let isHit = await signal('0');
  if (manner === 'kill') isHit = await signal('KILL');
  else if (manner === 'drop') while (isHit && !(await dropConnections(dropped))) isHit = await signal('0');
  else {
    await terminal.kill('SIGKILL');
    // A shell passes the hang-up on, so its jobs get two.
    await signal('HUP');
  }
  await waitFor(async () => !(await signal('0')), { timeoutMs: 240_000, what: 'the run to end' });
  return isHit ? terminal.output() : undefined;
}

async function expectNoSecrets(job) {
  await expectNoTraces();
  const token = '\\b[a-z0-9]{6}\\.[a-z0-9]{16}\\b';
  const onBastion = `grep -rlE --exclude='config-before-*' 'lab-password|${token}' ~/.local/state/nodejoin kubekey/logs kubekey/runtime *.yaml 2>/dev/null
    kubectl -n kube-system get secrets -l nodejoin/join-token -o name
    kubectl -n kube-system get secrets -o name | grep -F -f <(cut -d. -f1 /run/kk-stand-in/tokens; echo no-token)`;
  expect((await exec('bastion', ['bash', '-c', onBastion])).stdout).toBe('');
  const keys = `grep -rlE 'PRIVATE KEY|client-key-data' /etc/kubernetes /var/lib/kubelet /var/lib/nodejoin`;
  const onHost = `ls -d /root/.kube/config /home/*/.kube/config /etc/kubernetes/bootstrap-kubelet.conf /run/nodejoin-join.*
    ls /etc/systemd/system/kubelet.service.d/*nodejoin*; ${isRemoval(job) ? keys : ''}`;
  expect((await exec('host-d', ['sh', '-c', onHost])).stdout).toBe('');
}

async function attempt(trial, afterMs) {
  const { job, manner } = trial;
  await setUp(job);
  const original = withoutHost(await readConfig());
  const watch = isRemoval(job) ? undefined : watchNode('host-d');
  const expectDone = async () => {
    if (watch) return expectReleased('host-d');
    expect([await findNode('host-d'), await readConfig()]).toEqual([undefined, original]);
    expect((await exec('host-d', ['pidof', 'kubelet'])).code).toBe(1);
  };
  try {
    const printed = await interrupt(trial, afterMs);
    if (printed === undefined) return false;
    expect(withoutHost(await readConfig())).toBe(original);
    if (manner === 'hang up') await expectDone();

    const again = await nodejoin(...argsOf(job), '--json');
    expectCode({ ...again, stderr: `${again.stderr}\nThe first run ended with:\n${printed.slice(-1500)}` }, 0);
    await expectDone();
    expect(withoutHost(await readConfig())).toBe(original);
    await watch?.expectHeldUntilProved();
    await expectNoSecrets(job);
    return true;
  } finally {
    await watch?.stop();
  }
}

export async function runTrial(trial) {
  const lengthMs = lengthsMs.get(trial.job) ?? (isRemoval(trial.job) ? 4000 : 15_000);
  // A run that was faster than expected was not interrupted, and does not count.
  for (let afterMs = trial.moment * lengthMs; !(await attempt(trial, afterMs)); afterMs *= 0.85);
}
