// The main job, as one story on host-d: each step starts where the last one ended.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  exec,
  fault,
  heal,
  images,
  kubectl,
  kubectlJson,
  nodejoin,
  pauseKk,
  readConfig,
  reset,
  sh,
  waitFor,
} from '../lab/harness.js';
import { apply, errorIds, expectExit, expectHeld, expectReleased, findNode, start } from '../support/lab-cluster.js';

const jenkins = 'ks-jenkins.kubesphere-devops-system';

const workload = (kind) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name: `waiting-${kind.toLowerCase()}`, labels: { test: 'waiting' } },
  spec: {
    selector: { matchLabels: { test: 'waiting', kind } },
    template: {
      metadata: { labels: { test: 'waiting', kind } },
      spec: {
        nodeSelector: { pool: 'ci' },
        terminationGracePeriodSeconds: 0,
        containers: [{ name: 'main', image: images.busybox, command: ['sleep', '3600'] }],
      },
    },
  },
});

const waitingPods = async () => (await kubectlJson('get', 'pods', '-l', 'test=waiting')).items;
const landed = async () => (await waitingPods()).filter((pod) => pod.spec.nodeName);

const hostState = (host) =>
  sh(
    host,
    `find /etc /opt /root /tmp /usr/local /var/lib/cni /var/lib/nodejoin -type f -printf '%p %s %T@\\n' 2>/dev/null | sort || true
    ip -o link; ip -o addr | cut -d' ' -f1-7; ip route; iptables-save | grep -v '^[#:]' | sort; dpkg -l | md5sum`,
  );

const clusterState = async () =>
  (await kubectlJson('get', 'nodes,pods,namespaces,secrets,configmaps,leases', '-A')).items.map(
    ({ kind, metadata, spec }) => [kind, metadata.uid, kind === 'Node' && spec],
  );

describe('adding host-d', () => {
  let originalConfig;
  beforeAll(async () => {
    originalConfig = await readConfig();
    await fault('stale-bridge', 'host-d');
    await apply(workload('Deployment'), workload('DaemonSet'));
    await waitFor(async () => (await waitingPods()).length > 0);
  });
  afterAll(async () => {
    await kubectl('delete', 'deployments,daemonsets', '-l', 'test=waiting');
    await reset('host-d');
  });

  it('check shows the plan and changes nothing, and nor does add without a yes', async () => {
    const everything = () => Promise.all([hostState('host-d'), hostState('host-b'), readConfig(), clusterState()]);
    const before = await everything();
    const report = await expectExit(6, 'check', 'host-d');
    expect(report.hosts[0]).toMatchObject({ state: 'fresh', outcome: 'fixable' });
    expect(errorIds(report)).toEqual(expect.arrayContaining(['missing-packages', 'stale-bridge']));
    expect(report.configDiff).toMatch(/^\+.*name: host-d/m);
    expect((await expectExit(2, 'add', 'host-d')).error.code).toBe('confirmation-needed');
    expect((await expectExit(3, 'add', 'host-d', '--yes', '--no-fix')).hosts[0].actions).toEqual([]);
    expect(await everything()).toEqual(before);
  });

  it('keeps the node held, and free of workloads, when the overlay is dropped just after the join', async () => {
    const kk = await pauseKk('after-join');
    const run = start('add', 'host-d', '--yes', '--json', '--label', 'pool=ci', '-p', 'kubesphere-devops');
    await Promise.race([kk.reached(), run.done.then(({ stdout }) => expect.fail(stdout))]);
    await expectHeld('host-d');
    expect(await readConfig()).toBe(originalConfig);
    const loser = await expectExit(5, 'add', 'host-d', '--yes');
    await fault('overlay-blocked', 'host-d');
    await kk.resume();

    const { code, stdout } = await run.done;
    const report = JSON.parse(stdout);
    expect([code, errorIds(report)], stdout).toEqual([4, ['overlay-blocked']]);
    expect(loser.error.message).toContain(report.runId);
    expect(report.hosts[0].state).toBe('held');
    expect(report.hosts[0].findings).toContainEqual(expect.objectContaining({ id: 'stale-bridge', fix: 'done' }));
    await expectHeld('host-d');
    expect(await landed()).toEqual([]);
    expect(
      await sh('host-d', 'command -v socat conntrack; systemctl is-active chrony; ls /var/lib/nodejoin/backup'),
    ).toMatch(/socat\n.*conntrack\nactive\n.+/);
  });

  it('has only inserted two lines into the config', async () => {
    const lines = (await readConfig()).split('\n');
    expect(lines.filter((line) => line.includes('host-d'))).toHaveLength(2);
    expect(lines.filter((line) => !line.includes('host-d')).join('\n')).toBe(originalConfig);
  });

  it('verify releases it once the drop is lifted, by the playbook that the hold names', async () => {
    await heal('host-d');
    const { hosts } = await expectExit(0, 'verify', 'host-d');
    expect(hosts[0].probes).toContainEqual(
      expect.objectContaining({ id: expect.stringContaining(jenkins), result: 'pass' }),
    );
    await expectReleased('host-d');
    await waitFor(async () => (await landed()).filter((pod) => pod.status.phase === 'Running').length === 2);
    const pod = (await landed())[0].metadata.name;
    expect(
      await kubectl('exec', pod, '--', 'busybox', 'sh', '-c', `wget -S -O /dev/null http://${jenkins}/ 2>&1`),
    ).toContain('200 OK');
  });

  it('a second add changes nothing', async () => {
    const state = async () => [
      await readConfig(),
      (await findNode('host-d')).spec,
      await sh('host-d', 'find /etc /var/lib/nodejoin -type f -printf "%p %T@\\n"; pidof kubelet'),
    ];
    const before = await state();
    expect((await expectExit(0, 'add', 'host-d')).hosts[0]).toMatchObject({ state: 'member', actions: [] });
    expect(await state()).toEqual(before);
  });

  it('remove refuses the control plane, and a drain that a budget forbids', async () => {
    expect(errorIds(await expectExit(3, 'remove', 'host-a', '--yes'))).toEqual(['not-a-worker']);
    const policy = (await kubectl('api-versions')).includes('policy/v1\n') ? 'policy/v1' : 'policy/v1beta1';
    await apply({
      apiVersion: policy,
      kind: 'PodDisruptionBudget',
      metadata: { name: 'keep' },
      spec: { minAvailable: 1, selector: { matchLabels: { kind: 'Deployment' } } },
    });
    const remove = ['remove', 'host-d', '--yes', '--skip', 'pods-stranded'];
    await waitFor(async () => (await kubectlJson('get', 'pdb', 'keep')).status?.expectedPods === 1);
    expect(errorIds(await expectExit(3, ...remove))).toEqual(['disruption-budget']);
    const waiting = [...remove, '--skip', 'disruption-budget', '--timeout', '1s'];
    expect(errorIds(await expectExit(1, ...waiting))).toEqual(['drain-failed']);
    await kubectl('delete', 'pdb', 'keep');
    expect((await exec('host-d', ['pidof', 'kubelet'])).code).toBe(0);
  });

  it('remove leaves the config byte for byte as it was, and a host that is fit to join', async () => {
    expect(errorIds(await expectExit(3, 'remove', 'host-d', '--yes'))).toEqual(['pods-stranded']);
    await expectExit(0, 'remove', 'host-d', '--yes', '--skip', 'pods-stranded');
    expect(await readConfig()).toBe(originalConfig);
    expect(await findNode('host-d')).toBeUndefined();
    expect((await nodejoin('check', 'host-d', '--json')).report.hosts[0]).toMatchObject({
      state: 'fresh',
      outcome: 'ok',
      findings: [],
    });
  });
});
