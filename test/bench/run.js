// `npm run bench [-- NAME...]`: each piece of work beside its baseline, as the median of five. See docs/benchmarks.md.
import { cpus } from 'node:os';
import { images, lab, reset, writeFile } from '../lab/harness.js';
import { readState } from '../lab/lib/layout.js';
import { crowd, stopControllers } from './crowd.js';
import { roundTripMs, withDistance } from './distance.js';
import { bareJoin, clusterName, directAdd, prepareHosts } from './joins.js';
import { asMembers } from './members.js';
import { sideBySide, timed, timedNodejoin } from './measure.js';

const fleet = (size) => Array.from({ length: size }, (_, index) => `fleet-${index + 1}`);

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);
const printHead = (...titles) => [titles, titles.map(() => '---')].forEach(printRow);
const missed = [];

/** However well its parts overlap, work takes at least its processor time, shared among the cores. */
function printFloors() {
  console.log();
  printHead('Work', "nodejoin's processor time", "The whole machine's", 'Floor', 'As a ratio');
  for (const { work, ours, baseline } of missed) {
    const floor = ours.allProcessor / cpus().length;
    const times = [ours.ownProcessor, ours.allProcessor, floor].map((seconds) => `${seconds.toFixed(2)} s`);
    printRow([work, ...times, (floor / baseline.seconds).toFixed(2)]);
  }
}

/** `most` has the targets: a ratio, and for some a peak of memory. */
function row(work, ours, baseline, most = {}) {
  const times = ours.seconds / baseline.seconds;
  const hasTarget = most.times !== undefined;
  const isMet = times <= most.times && !(ours.megabytes > most.megabytes);
  const withMemory = (text, megabytes) => (most.megabytes ? `${text}, ${Math.round(megabytes)} MB` : text);
  if (hasTarget && !isMet) missed.push({ work, ours, baseline });
  printRow([
    work,
    withMemory(`${ours.seconds.toFixed(2)} s`, ours.megabytes),
    `${baseline.seconds.toFixed(2)} s`,
    times.toFixed(2),
    ...(hasTarget ? [withMemory(most.times, most.megabytes), isMet ? 'yes' : 'no'] : ['', '']),
    ours.commands ?? '',
    ours.requests ?? '',
  ]);
}

const ansible = (hosts) => () =>
  timed([
    ...[
      'env',
      'ANSIBLE_PIPELINING=1',
      'ANSIBLE_HOST_KEY_CHECKING=0',
      'ANSIBLE_SSH_ARGS=-o ControlMaster=auto -o ControlPersist=60s',
    ],
    ...['ansible', 'all', '-i', `${hosts.join()},`, '-m', 'setup', '--forks', '50'],
  ]);

// Hosts with nothing but sshd are fixable, and a hundred of them outnumber the free pod ranges.
const check = (hosts) => () => timedNodejoin(['check', ...hosts], [0, 3, 6]);

async function configAdd(size) {
  const names = Array.from({ length: size }, (_, index) => `n${index}`);
  const entry = (name, index) => `  - {name: ${name}, address: 10.1.${index >> 8}.${index & 255}, user: root}\n`;
  const groups = `    etcd: [n0]\n    control-plane: [n0]\n    worker:\n${names.map((name) => `    - ${name}\n`).join('')}`;
  const head = 'apiVersion: kubekey.kubesphere.io/v1alpha2\nkind: Cluster\nmetadata: {name: big}\nspec:\n';
  await writeFile('bastion', '/tmp/big.yaml', `${head}  hosts:\n${names.map(entry).join('')}  roleGroups:\n${groups}`);
  return timed(['nodejoin', 'config', 'add', 'extra', '--address', '10.2.0.1', '-f', '/tmp/big.yaml']);
}

const benchmarks = {
  async help() {
    const [ours, node] = await sideBySide([() => timed(['nodejoin', '--help']), () => timed(['node', '-e', '0'])]);
    row('`nodejoin --help`', ours, node, { times: 2 });
  },
  async config() {
    // The host that is added makes it 5,000, the most that a config may have.
    row('`config add`, 5,000 hosts against 500', ...(await sideBySide([() => configAdd(4999), () => configAdd(499)])), {
      times: 10,
    });
  },
  async check() {
    await prepareHosts();
    row('`check`, 1 host', ...(await sideBySide([check(['host-d']), ansible(['host-d'])])), { times: 0.7 });
  },
  async distance() {
    await prepareHosts();
    const [far, near] = await withDistance((fromAfar) => sideBySide([fromAfar(check(['host-d'])), check(['host-d'])]));
    const inSequence = Math.round(((far.seconds - near.seconds) * 1000) / roundTripMs);
    row(`\`check\`, 1 host, ${roundTripMs} ms away: ${inSequence} round trips in sequence`, far, near);
  },
  async verify() {
    const byHand = `kubectl run lookup --image=${images.busybox} --overrides='{"spec":{"nodeName":"host-c"}}' --command -- sleep 60
      kubectl wait --for=condition=Ready pod/lookup
      kubectl exec lookup -- nslookup -type=a ${clusterName}
      kubectl delete pod lookup --force`;
    row(
      '`verify`, healthy node',
      ...(await sideBySide([() => timedNodejoin(['verify', 'host-c']), () => timed(['sh', '-ec', byHand])])),
      { times: 1.5 },
    );
  },
  async add() {
    const [three, one, bare] = await sideBySide([directAdd(3), directAdd(1), bareJoin], { warmUp: false });
    row('`add --engine kubeadm`', one, bare, { times: 1.2 });
    row('`add`, 3 hosts against 1', three, one, { times: 2 });
  },
  async fleet() {
    await lab('fleet', '50');
    const [ours, theirs] = await sideBySide([check(fleet(50)), ansible(fleet(50))]);
    row('`check`, 50 hosts', ours, theirs, { times: 0.5, megabytes: 250 });
  },
  async doctor() {
    await lab('fleet', '50');
    const doctor = (hosts) => () => asMembers(hosts, () => timedNodejoin(['doctor', ...hosts], [0, 3, 6]));
    const [many, few] = await sideBySide([doctor(fleet(50)), doctor(fleet(10))], { warmUp: false });
    row('`doctor`, 50 nodes against 10', many, few, { times: 5, megabytes: 250 });
  },
  async scaling() {
    await lab('fleet', '100');
    row('`check`, 100 hosts against 10', ...(await sideBySide([check(fleet(100)), check(fleet(10))])), { times: 10 });
  },
  // Last, since it spoils the cluster. For the same reason its two sides cannot take turns.
  async crowd() {
    await Promise.all([lab('fleet', '0'), prepareHosts()]);
    await stopControllers();
    const [few] = await sideBySide([check(['host-d'])]);
    await crowd(2000, 20_000);
    const [many] = await sideBySide([check(['host-d'])]);
    row('`check`, 1 host, 2,000 Nodes and 20,000 pods against 3 Nodes', many, few, { times: 2, megabytes: 150 });
  },
};

const asked = process.argv.slice(2);
if (asked.some((name) => !Object.hasOwn(benchmarks, name))) {
  console.error(`The benchmarks are: ${Object.keys(benchmarks).join(', ')}.`);
  process.exit(2);
}

const names = Object.keys(benchmarks).filter((name) => asked.length === 0 || asked.includes(name));
const staysUp = readState() !== undefined && !names.includes('crowd');
await lab('up', '--profile', 'current');
try {
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}\n`);
  printHead('Work', 'nodejoin', 'Baseline', 'Ratio', 'Target', 'Met', 'Commands', 'API requests');
  for (const name of names) await benchmarks[name]();
  if (missed.length > 0) printFloors();
} finally {
  await (staysUp ? Promise.all([lab('fleet', '0'), reset('host-d', 'host-e', 'host-f')]) : lab('down'));
}
