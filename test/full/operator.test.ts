// The work around a join: approved plans, replacing a node, reboots, getting started and timers.
import { afterEach, expect, it, onTestFinished } from 'vitest';
import {
  addressOf,
  exec,
  images,
  kubectl,
  kubectlJson,
  lab,
  nodejoin,
  readConfig,
  reset,
  sh,
  waitFor,
  writeFile,
} from '../lab/harness.js';
import { etcOf } from '../support/direct-lab.js';
import {
  apply,
  errorIds,
  expectCode,
  expectExit,
  expectHeld,
  expectReleased,
  findNode,
} from '../support/lab-cluster.js';
import { once } from '../support/once.js';

afterEach(() => reset('host-d', 'host-e', 'host-f'));

const direct = ['--engine', 'kubeadm'];
const lineCount = (text) => text.trimEnd().split('\n').length;
const inFolder = (folder, command) => exec('bastion', ['sh', '-c', `mkdir -p ${folder} && cd ${folder} && ${command}`]);
const removeLater = (path) => onTestFinished(async () => void (await sh('bastion', `rm -rf ${path}`)));

once('a whole add of three hosts takes at most 70 lines in a pipe, and its closing report ten', async () => {
  const result = await nodejoin('add', 'host-d,host-e,host-f', '--label', 'pool=ci', '--yes');
  expectCode(result, 0);
  const all = result.stderr + result.stdout;
  expect(lineCount(all), all).toBeLessThanOrEqual(70);
  expect(lineCount(result.stdout), all).toBeLessThanOrEqual(10);
});

once('a plan that has grown is refused, and the approved one is carried out from another folder', async () => {
  removeLater('/root/plan.json /root/elsewhere');
  await expectExit(6, 'check', 'host-d', '--label', 'pool=ci', '--out', '/root/plan.json');
  await sh('host-d', 'ip link add cni0 type bridge && ip addr add 10.244.9.1/24 dev cni0');
  const before = await etcOf('host-d');
  const { error } = await expectExit(3, 'add', '--plan', '/root/plan.json');
  expect(error).toMatchObject({ code: 'plan-changed', evidence: expect.stringMatching(/^host-d: new: /) });
  expect([await etcOf('host-d'), await findNode('host-d')]).toEqual([before, undefined]);

  await sh('host-d', 'ip link del cni0');
  expectCode(await inFolder('/root/elsewhere', 'nodejoin add --plan ../plan.json </dev/null'), 0);
  await expectReleased('host-d');
  expect((await findNode('host-d')).metadata.labels.pool).toBe('ci');
});

it('a new machine takes the place of a dead node, with its labels, its taints and its entry', async () => {
  const taint = { key: 'dedicated', value: 'ci', effect: 'NoSchedule' };
  await expectExit(0, 'add', 'host-d', '--label', 'pool=ci', '--taint', 'dedicated=ci:NoSchedule', '--yes', ...direct);
  const pinned = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['host-d'] }] }],
  };
  const volume = {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    local: { path: '/data/db' },
    nodeAffinity: { required: pinned },
  };
  const pod = {
    nodeName: 'host-d',
    tolerations: [{ operator: 'Exists' }],
    containers: [{ name: 'app', image: images.pause }],
  };
  onTestFinished(async () => void (await kubectl('delete', 'pv/db', 'pod/app', '--ignore-not-found', '--force')));
  await apply(
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: 'db' },
      spec: { ...volume, claimRef: { namespace: 'default', name: 'db' } },
    },
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'app' }, spec: pod },
  );
  const replace = ['replace', 'host-d', '--address', addressOf('host-e'), '--yes'];
  expect(errorIds(await expectExit(3, ...replace))).toEqual(['node-alive']);

  const config = await readConfig();
  await lab('stop', 'host-d');
  await waitFor(async () => (await nodejoin(...replace, '--check')).code === 6, {
    timeoutMs: 120_000,
    intervalMs: 3000,
    what: 'its death',
  });
  const { hosts } = await expectExit(0, ...replace);

  await expectReleased('host-d');
  const { metadata, spec, status } = await findNode('host-d');
  expect([metadata.labels.pool, spec.taints, status.addresses[0].address]).toEqual([
    'ci',
    [taint],
    addressOf('host-e'),
  ]);
  expect(await readConfig()).toBe(config.replaceAll(addressOf('host-d'), addressOf('host-e')));
  expect(hosts[0].findings).toContainEqual(
    expect.objectContaining({ id: 'volumes-left-behind', evidence: expect.stringContaining('/data/db') }),
  );
  expect((await kubectlJson('get', 'pods')).items.map((it) => it.metadata.name)).not.toContain('app');
});

/** A lab host's reboot ends with its init, so the test is its firmware. */
async function bootWhenDown(host) {
  await waitFor(async () => (await exec(host, ['true']).catch(() => ({ code: 1 }))).code !== 0, {
    timeoutMs: 240_000,
    intervalMs: 500,
    what: 'the shutdown',
  });
  await lab('stop', host);
  await lab('start', host);
}

it('--reboot catches a fault that returns at boot, and releases a node that has none', async () => {
  const rule = 'INPUT -p udp --dport 8472 -j DROP';
  await writeFile(
    'host-d',
    '/etc/systemd/system/hardening.service',
    `[Service]\nType=oneshot\nExecStart=/usr/sbin/iptables -I ${rule}\n[Install]\nWantedBy=multi-user.target\n`,
  );
  await sh('host-d', 'systemctl enable hardening');
  const [report] = await Promise.all([
    expectExit(4, 'add', 'host-d', 'host-e', '--reboot', '--yes', ...direct),
    bootWhenDown('host-d'),
    bootWhenDown('host-e'),
  ]);
  expect(errorIds(report)).toEqual(['host-firewall']);
  await expectHeld('host-d');
  await expectReleased('host-e');

  await sh('host-d', `systemctl disable hardening; iptables -D ${rule}`);
  await expectExit(0, 'verify', 'host-d');
  await expectReleased('host-d');
}, 420_000);

it('init and then add work in an empty folder', async () => {
  removeLater('/root/empty');
  expectCode(
    await inFolder('/root/empty', `nodejoin init --from ${addressOf('host-a')} && nodejoin add host-d --yes`),
    0,
  );
  const { spec, metadata } = await findNode('host-d');
  expect([spec.unschedulable, metadata.annotations['nodejoin/hold']]).toEqual([undefined, undefined]);
  expect(await sh('bastion', 'ls /root/empty')).toBe('nodejoin.yaml\n');
  expect((await inFolder('/root/empty', 'nodejoin init --from host-b --stdout')).stderr).toContain(
    'Give --from a control-plane host',
  );
});

once('status shows the timer, and a typo under it reaches the metrics', async () => {
  const inventory = ['-i', '/root/cluster/timed.yaml'];
  const text = 'version: 1\nhosts: [{name: host-d, due: spare}]\nnotify: {metricsFile: /root/timed.prom}\n';
  await writeFile('bastion', inventory[1], text);
  onTestFinished(
    async () =>
      void (await sh(
        'bastion',
        `nodejoin schedule --uninstall ${inventory.join(' ')}; rm -f ${inventory[1]} /root/timed.prom`,
      )),
  );
  await expectExit(0, 'schedule', '--every', '1h', '--install', ...inventory);
  const { timer } = await expectExit(0, 'status', ...inventory);
  expect(Math.abs(Date.parse(timer.next) - Date.now())).toBeLessThan(70_000);

  await writeFile('bastion', inventory[1], text.replace('hosts', 'hsots'));
  await exec('bastion', ['systemctl', 'start', timer.unit.replace('.timer', '.service')]);
  expect(await sh('bastion', 'cat /root/timed.prom')).toMatch(/last_run_exit_code\S* 2\n/);
  await writeFile('bastion', inventory[1], text);
  await sh('bastion', `systemctl stop ${timer.unit}`);
  expect(await expectExit(0, 'status', ...inventory)).toMatchObject({
    timer: { state: 'stopped' },
    lastExpand: { outcome: 'invalid' },
  });
});
