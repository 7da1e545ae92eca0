// What is skipped, or is opt-in and was not asked for, stays as it is.
import { parse } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import { settingsFiles } from '../../../src/host/runtime/settings.js';
import { clean } from '../../../src/leftovers/clean.js';
import { assessStanding } from '../../../src/plan/standing.js';
import { judgeHost } from '../../../src/rules/index.js';
import { under } from '../../support/actions.js';
import { candidate, clusterSnapshot, commandsWithout, containerd } from '../../support/facts.js';
import { leftoverFacts, put } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { configOf, contextOf } from '../rules/scenario.js';

const textOf = (file) => file.source.bytes.toString();

describe.runIf(canSandbox('ip'))('cleaning', () => {
  async function dirtyHost(membership = {}) {
    const host = await sandbox();
    await put(host, { '/etc/cni/net.d/10-flannel.conflist': '{}', '/var/lib/cni/networks/cbr0/10.244.3.2': 'id' });
    await host.sh(`ip link add cni0 type bridge; ip address add 10.244.3.1/24 dev cni0`);
    const { spec, facts } = candidate('host-d', { ...(await leftoverFacts(host)), membership });
    return { host, problems: assessStanding(spec, facts, clusterSnapshot()).problems };
  }
  const left = (host) =>
    host.sh('ls /etc/cni/net.d /var/lib/cni/networks | grep -E "flannel|cbr0" || :; ip -o link | grep -o cni0 || :');

  it.each([
    ['stale-bridge', 'cni0'],
    ['stale-cni-conf', '10-flannel.conflist'],
    ['stale-ipam', 'cbr0'],
  ])('with --skip %s leaves %s, and only that', async (id, kept) => {
    const { host, problems } = await dirtyHost();
    const { actions, blocked } = under({ skip: [id] }, problems);
    expect([blocked, actions.length, actions[0].summary]).toEqual([false, 1, expect.stringContaining('2 leftovers')]);
    expect(actions[0].items.join()).not.toContain(kept);
    await clean(host, actions[0].step.leftovers, 'r');
    expect(await left(host)).toBe(`${kept}\n`);
  });

  it('of a kubelet that cannot be placed waits for --fix, and then honours --skip', async () => {
    const { host, problems } = await dirtyHost({ kubeletRunning: true });
    expect(under({}, problems).actions).toEqual([]);
    const { actions } = under({ fix: ['stale-kubelet-state'], skip: ['stale-bridge'] }, problems);
    await clean(host, actions[0].step.leftovers, 'r');
    expect(await left(host)).toBe('cni0\n');
  });

  it("does not take the network from under a skipped kubelet's pods", async () => {
    const { host } = await dirtyHost();
    const found = await leftoverFacts(host);
    found.leftovers.containers = [{ runtime: 'docker', name: 'k8s_web' }];
    const { spec, facts } = candidate('host-d', found);
    const decision = under({ skip: ['stale-kubelet-state'] }, assessStanding(spec, facts, clusterSnapshot()).problems);
    expect(decision).toMatchObject({ blocked: true, actions: [] });
    expect(decision.findings.find(({ id }) => id === 'stale-bridge').remedy).toContain('leave stale-kubelet-state');
  });
});

describe('the runtime', () => {
  const problemsOf = (more = {}, units = {}) =>
    judgeHost(
      contextOf({
        host: { units, runtime: { containerd: containerd({ version: '1.4.3', cgroupDriver: 'cgroupfs', ...more }) } },
        peer: { runtime: { containerd: containerd({ mirrors: ['https://mirror.test'] }) } },
      }),
    ).problems;
  const aspects = {
    'runtime-version-mismatch': 'version',
    'cgroup-driver-mismatch': 'cgroupDriver',
    'runtime-preinstalled': 'settingsOf',
  };
  const aspectsOf = ({ actions }) => actions.map(({ step }) => Object.values(aspects).filter((key) => key in step));

  it.each(Object.entries(aspects))('with --skip %s gets all but its %s, in one restart', (id, aspect) => {
    const others = Object.values(aspects).filter((key) => key !== aspect);
    expect(aspectsOf(under({ skip: [id] }, problemsOf()))).toEqual([others]);
  });

  it.each(Object.entries(aspects))('in use gets from --fix %s only its %s', (id, aspect) => {
    expect(aspectsOf(under({ fix: [id] }, problemsOf({ operatorData: ['container db'] })))).toEqual([[aspect]]);
  });

  it('has a summary that says no more than is done', () => {
    const { actions } = under({ skip: ['runtime-version-mismatch', 'runtime-preinstalled'] }, problemsOf());
    expect(actions.map(({ summary }) => summary)).toEqual(['Restart containerd with the systemd cgroup driver']);
  });

  it('is not started against --skip runtime-stopped', () => {
    const decision = under({ skip: ['runtime-stopped'] }, problemsOf({ running: false }));
    expect(decision).toMatchObject({ blocked: true, actions: [] });
  });

  it.each([
    [
      'docker',
      '/etc/docker/daemon.json',
      '{"bip":"10.9.0.1/24"}',
      JSON.parse,
      { bip: '10.9.0.1/24', 'exec-opts': ['native.cgroupdriver=systemd'] },
    ],
    [
      'containerd',
      '/etc/containerd/config.toml',
      'disabled_plugins = ["cri"]',
      parse,
      {
        disabled_plugins: ['cri'],
        version: 2,
        plugins: {
          'io.containerd.grpc.v1.cri': {
            containerd: {
              runtimes: { runc: { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } } },
            },
          },
        },
      },
    ],
  ])("keeps %s's other settings when only the driver is to change", (name, path, text, read, expected) => {
    const layout = { files: [{ path, text }], units: { docker: '' }, dockerdFlags: '' };
    const [file] = settingsFiles(layout, undefined, {
      name,
      cgroupDriver: 'systemd',
      sandboxImage: 'own.test/pause',
      isNew: false,
    });
    expect(read(textOf(file))).toEqual(expected);
  });
});

describe('time', () => {
  const unsynced = { timeSync: { daemon: null, synchronized: false }, clock: { offsetMs: 600_000 } };
  const idsOf = (policy, scenario) =>
    under(policy, judgeHost(contextOf(scenario)).problems).actions.map(({ id }) => id);

  it.each(['time-sync-off', 'clock-skew', 'missing-packages'])('is not synced against --skip %s', (id) => {
    const host = { ...unsynced, commands: commandsWithout('chronyd') };
    expect(idsOf({}, { host })).toContain('sync-time');
    expect(idsOf({ skip: [id] }, { host })).not.toContain('sync-time');
  });

  it('is foreseen to need setting up where chrony replaces another daemon', () => {
    const host = { timeSync: { daemon: 'timesyncd' }, commands: commandsWithout('chronyd') };
    const scenario = { host, config: configOf({ timezone: 'UTC' }) };
    expect(idsOf({}, scenario)).toEqual(['install-packages', 'sync-time']);
    expect(idsOf({ skip: ['time-sync-off'] }, scenario)).toEqual(['install-packages']);
    const skewed = {
      ...scenario,
      host: { ...host, clock: { offsetMs: 600_000 } },
      reference: { timeSync: unsynced.timeSync },
    };
    expect(idsOf({ skip: ['clock-skew'] }, { ...skewed, controlPlane: skewed.reference })).toEqual([
      'install-packages',
    ]);
  });
});

it('of two problems with one id and summary, the graver stands', () => {
  const [error, warning] = ['error', 'warning'].map((severity) => ({ id: 'disk-low', summary: 'Low.', severity }));
  for (const problems of [
    [error, warning],
    [warning, error],
  ])
    expect(under({}, problems)).toMatchObject({ blocked: true, findings: [{ severity: 'error' }] });
});
