// What each command reports, and the order of its changes. A difference in the snapshot is one that users would see.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { addressFor } from '../../support/facts.js';
import {
  failure,
  hostOf,
  nodejoin,
  nodeOf,
  problem,
  register,
  startWorld,
  world,
} from '../../support/stand-in-world.js';
import { mount } from '../leftovers/hosts.js';
import { pod } from '../removal/objects.js';

beforeEach(() => startWorld());

const yes = { yes: true };
const swap = { swap: { active: ['/swapfile'] } };

function file(name, text) {
  writeFileSync(join(world.folder, name), `version: 1\n${text}\n`);
  return join(world.folder, name);
}

function listed(names, fields = '') {
  const entries = names.split(' ').map((name) => `{name: ${name}, address: ${addressFor(name)}, ${fields}}`);
  return { inventory: file('nodejoin.yaml', `hosts: [${entries.join(', ')}]`) };
}

function withHooks() {
  const hooks = ['before-join', 'after-join', 'after-release', 'on-failure'].map((at) => `${at}: [{run: ${at}}]`);
  return { playbook: file('hooks.yaml', `hooks: {${hooks.join(', ')}}`) };
}

function needsFixing(name) {
  Object.assign(hostOf(name), { leftovers: true, facts: swap });
  world.effects = { 'swap-off': (host) => void (host.facts = {}) };
}

/** The report, less the wording of findings and the names of probes, which have tests of their own. */
function outline({ code, outcome, error, findings, notes, hosts, configDiff, changes }) {
  const findingLine = ({ id, severity, fix }) => `${severity} ${id}, fix ${fix}`;
  const lines = [
    `exit ${code}, ${outcome}${error ? `, ${error.code}` : ''}`,
    ...notes.slice(1).map((note) => `note: ${note}`),
    ...findings.map(findingLine),
    ...hosts.flatMap((host) => [
      `${host.name}: ${host.state}, ${host.outcome}${host.probes.length > 0 ? ', probed' : ''}`,
      ...host.findings.map((finding) => `  ${findingLine(finding)}`),
      ...host.actions.flatMap(({ id, status, summary, items = [] }) => [
        `  ${status} ${id}: ${summary}`,
        ...items.map((item) => `    - ${item}`),
      ]),
    ]),
    ...(configDiff?.match(/^[+-] .*/gm) ?? []),
    ...changes.map((change) => `> ${change}`),
  ];
  return `\n${lines
    .join('\n')
    .replaceAll(world.folder, '.')
    .replace(/\d{8}-\d{6}-\w{6}/g, 'RUN')
    .replace(/[\d-]+ [\d:]+ UTC/, 'TIME')}\n`;
}

const pin = async (words, flags?) => expect(outline(await nodejoin(words, flags))).toMatchSnapshot();

async function leaveHeld(name, flags = {}) {
  hostOf(name).fault = 'overlay-blocked';
  await nodejoin(`add ${name}`, { ...yes, ...flags });
  hostOf(name).fault = undefined;
}

describe('check', () => {
  test('a host that needs fixes, a held one and a member', async () => {
    await leaveHeld('host-e');
    needsFixing('host-d');
    await pin('check host-d host-e host-b', listed('host-d'));
  });

  test('the fields of the JSON', async () => {
    needsFixing('host-d');
    const [host] = (await nodejoin('check host-d')).hosts;
    const report = JSON.parse(world.printed);
    expect([report, host, host.findings[0], host.actions[0]].map((it) => Object.keys(it).join(' '))).toMatchSnapshot();
  });
});

describe('add', () => {
  test('cleans, fixes, holds, joins, proves and releases, with hooks between', () => {
    needsFixing('host-d');
    return pin('add host-d', { ...yes, ...withHooks(), label: ['pool=ci'] });
  });

  test.each(['y', 'n', undefined])('with the answer %s', (answer) => {
    world.answer = answer && (() => answer);
    return pin('add host-d');
  });

  test('with a plan that grows while it is read', () => {
    world.answer = () => (needsFixing('host-d'), 'y');
    return pin('add host-d');
  });

  test('of hosts that each end in their own way', () => {
    hostOf('host-e').login = () => {
      throw failure('ssh-auth', 'blocked');
    };
    hostOf('host-f').join = 'fails';
    hostOf('host-g').join = 'unfinished';
    hostOf('host-h').fault = 'overlay-blocked';
    hostOf('host-i').facts = swap;
    const names = 'host-d host-e host-f host-g host-h host-i';
    return pin(`add ${names}`, { ...yes, ...withHooks(), ...listed(names) });
  });

  test('under a fault of the cluster', () => {
    world.clusterProblems = [problem('etcd-quorum-lost')];
    return pin('add host-d', yes);
  });

  test('of a member, and of a cordoned one', () => {
    nodeOf('host-c').spec.unschedulable = true;
    return pin('add host-b host-c', yes);
  });

  test('again, of a held node', async () => {
    await leaveHeld('host-d', withHooks());
    await pin('add host-d', yes);
  });

  test('again, after the engine did not get to its end', async () => {
    hostOf('host-d').join = 'unfinished';
    await nodejoin('add host-d', yes);
    hostOf('host-d').join = undefined;
    await pin('add host-d', yes);
  });

  test('of a held node that somebody has uncordoned', async () => {
    await leaveHeld('host-d');
    nodeOf('host-d').spec.unschedulable = false;
    await pin('add host-d', yes);
  });

  test('of a node that its kubelet made with the taint alone', () => {
    register('host-d', { spec: { taints: [{ key: 'nodejoin/held', effect: 'NoSchedule' }] } });
    return pin('add host-d', yes);
  });

  test('in the place of a dead Node', () => {
    register('host-d', { metadata: { labels: { pool: 'ci' } } });
    Object.assign(hostOf('host-d'), { kubelet: false, leftovers: false });
    return pin('add host-d', { ...yes, fix: ['node-name-taken'] });
  });

  test.each(['create node', 'engine: join', 'probe'])('stopped after "%s", and again', async (words) => {
    world.after = (change) => change.includes(words) && world.interrupt();
    await pin('add host-d', yes);
    world.after = () => {};
    await pin('add host-d', yes);
  });

  test('whose Node is deleted while it is probed', () => {
    world.after = (change) => change.startsWith('probe') && world.objects.delete('/api/v1/nodes/host-d');
    return pin('add host-d', yes);
  });

  test.each(['before-join', 'after-join', 'after-release'])('whose %s hook fails', (point) => {
    world.effects = { hook: (_, [command]) => ({ code: command === point ? 1 : 0 }) };
    return pin('add host-d', { ...yes, ...withHooks() });
  });
});

describe('verify', () => {
  test('releases a held node', async () => {
    await leaveHeld('host-d', withHooks());
    await pin('verify host-d');
  });

  test('cordons the node that is at fault', () => {
    hostOf('host-b').fault = 'host-firewall';
    return pin('verify', { all: true, cordon: true });
  });
});

describe('clean', () => {
  test.each([{ check: true }, yes])('with %j', (flags) => {
    needsFixing('host-d');
    return pin('clean host-d host-e host-b', { ...flags, ...listed('host-d host-e') });
  });
});

describe('remove', () => {
  beforeEach(() => {
    startWorld(['host-b', 'host-c', 'host-d']);
    nodeOf('host-d').metadata.labels.pool = 'ci';
    world.pods = [pod('web', 'host-d')];
  });

  test.each([{ check: true }, yes])('of two nodes and a stranger, with %j', (flags) =>
    pin('remove host-c host-d host-x', flags),
  );

  test('stops at a drain that fails', () => {
    world.stuck = ['host-c'];
    return pin('remove host-c host-d', yes);
  });

  test('takes none out if one is blocked', () => pin('remove host-a host-d', yes));

  test('of a host with a mounted volume, and again', async () => {
    hostOf('host-d').facts = { mounts: [mount('/var/lib/kubelet/pods/1/volumes/kubernetes.io~nfs/data', 'nfs4')] };
    await pin('remove host-d', yes);
    hostOf('host-d').facts = {};
    await pin('remove host-d', { ...yes, address: addressFor('host-d') });
  });
});

describe('expand', () => {
  const due = () => listed('host-d host-e host-f', 'due: now');

  test.each([{ check: true }, {}])('with %j', (flags) => pin('expand', { ...flags, ...due() }));

  test('stops at a held canary, and goes on once that passes', async () => {
    hostOf('host-d').fault = 'overlay-blocked';
    await pin('expand', due());
    hostOf('host-d').fault = undefined;
    await pin('expand', due());
  });

  test('passes over a host that fails, and then leaves it alone', async () => {
    hostOf('host-d').join = 'fails';
    await pin('expand', due());
    expect((await nodejoin('expand', due())).changes).toEqual([]);
  });
});
