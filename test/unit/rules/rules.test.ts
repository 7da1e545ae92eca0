import { describe, expect, test } from 'vitest';
import { isFindingId } from '../../../src/findings/catalogue.js';
import type { Assessment } from '../../../src/model/plan.js';
import { clusterRules, hostRules, judgeCluster, judgeHost } from '../../../src/rules/index.js';
import { commandsWithout, docker, hostFacts, runningUnit } from '../../support/facts.js';
import { clusterCases } from './cluster-cases.js';
import { hostCases } from './host-cases.js';
import { inUseCases } from './in-use-cases.js';
import { kernelAndCapacityCases } from './kernel-cases.js';
import { contextOf, directEngine, filterTable } from './scenario.js';

function outcomeOf({ problems, skipped }: Assessment, id: string) {
  const problem = problems.find((found) => found.id === id);
  if (!problem) return skipped.some((skip) => skip.id === id) ? 'skipped' : 'quiet';
  expect(`${problem.summary} ${problem.evidence} ${problem.remedy}`).not.toMatch(/undefined|null|NaN|\[object/);
  return problem.severity + (problem.action ? (problem.optIn ? '+opt-in' : '+fix') : '');
}

describe.each([
  {
    of: 'host',
    rules: hostRules,
    cases: { ...hostCases, ...kernelAndCapacityCases, 'host-in-use': inUseCases },
    judge: judgeHost,
  },
  { of: 'cluster', rules: clusterRules, cases: clusterCases, judge: judgeCluster },
])('$of rules', ({ rules, cases, judge }) => {
  test.each([{}, directEngine])('say nothing of a healthy one', (engine) => {
    expect(judge(contextOf({ engine }))).toEqual({ problems: [], skipped: [] });
  });

  test('each has a case that trips it and one that does not', () => {
    const covered = Object.keys(cases).filter((id) => {
      const outcomes = cases[id].map(([, expected]) => expected);
      return outcomes.includes('quiet') && outcomes.some((outcome) => /^(error|warning|info)/.test(outcome));
    });
    expect(covered.sort()).toEqual(rules.flatMap(Object.keys).sort());
  });

  describe.each(Object.keys(cases))('%s', (id) => {
    test.each(cases[id])('%s: %s', (_, expected, scenario) => {
      expect(outcomeOf(judge(contextOf(scenario)), id)).toBe(expected);
    });
  });
});

test('the rules of every file are listed', () => {
  const files = import.meta.glob('../../../src/rules/{host,cluster}/*.ts', { eager: true });
  const groups = Object.values(files)
    .flatMap(Object.values)
    .filter((value) => Object.keys(value).some(isFindingId));
  expect(new Set(groups)).toEqual(new Set([...hostRules, ...clusterRules]));
});

const allUnknown = Object.fromEntries(Object.keys(hostFacts()).map((name) => [name, { unknown: 'timed out' }]));

test('a host of which nothing is known passes no check that needs a fact', () => {
  const { problems, skipped } = judgeHost(
    contextOf({ host: allUnknown, cni: { name: 'calico', version: '3.16.3' }, cluster: { version: 'v1.20.4' } }),
  );
  expect(problems).toEqual([]);
  const passed = hostRules.flatMap(Object.keys).filter((id) => !skipped.some((skip) => skip.id === id));
  expect(passed).toEqual(['batch-clash']);
  expect(skipped[0].reason).toBe('timed out');
});

test('an unreadable reference raises no alarm about a healthy host', () => {
  expect(judgeHost(contextOf({ peer: allUnknown })).problems).toEqual([]);
});

test('a stock CentOS 7 host is fixable, in an order that works', () => {
  const { problems } = judgeHost(
    contextOf({
      host: {
        system: {
          osId: 'centos',
          kernel: '3.10.0-957.el7.x86_64',
          cgroupVersion: 1,
          packageManager: 'yum',
          selinux: 'enforcing',
          hostname: 'VM_0_14_centos',
        },
        commands: commandsWithout('socat', 'conntrack', 'chronyd', 'ipvsadm'),
        timeSync: { daemon: null, synchronized: false },
        units: { firewalld: runningUnit, NetworkManager: runningUnit },
        firewall: { rulesets: [filterTable([':INPUT_ZONES - [0:0]', '-A INPUT -j REJECT', '-A FORWARD -j REJECT'])] },
        runtime: { containerd: null },
        images: { present: [], registries: { 'docker.io': 'ok' } },
        swap: { active: ['/dev/dm-1'], fstab: ['/dev/mapper/centos-swap'] },
        sysctl: { live: { 'net.ipv4.ip_forward': '0' }, atBoot: {} },
      },
      peer: { system: { cgroupVersion: 1 }, runtime: { docker: docker({ version: '19.03.8' }) } },
      nodes: { runtime: { name: 'docker', version: '19.3.8' } },
      cluster: { version: 'v1.20.4', proxyMode: 'ipvs' },
      cni: { name: 'calico', version: '3.16.3', transports: [{ kind: 'ipip', protocol: 'ip', number: 4 }] },
      engine: { installsRuntime: { name: 'docker', version: '20.10.8' } },
    }),
  );
  const planned = problems.filter(({ action, optIn }) => action && !optIn);
  expect(problems.filter((problem) => problem.severity === 'error' && !planned.includes(problem))).toEqual([]);
  expect(planned.map(({ action }) => action?.id)).toEqual([
    'install-packages',
    'sync-time',
    'disable-swap',
    'enable-forwarding',
    'enable-br-netfilter',
    'install-runtime',
  ]);
  expect(planned[0].action?.summary).toBe('Install socat, conntrack-tools, chrony and ipvsadm');
  expect(planned[5].action?.step).toEqual({
    kind: 'runtime',
    name: 'docker',
    version: '19.3.8',
    cgroupDriver: 'systemd',
    settingsOf: 'host-b',
  });
});

test("time follows the peers' servers, by address where only they know the name, with the daemon that runs", () => {
  const argsOf = (more) => {
    const { problems } = judgeHost(
      contextOf({
        host: { timeSync: { daemon: 'ntpd', synchronized: false } },
        peer: {
          timeSync: {
            sources: [
              { kind: 'server', address: 'host-a' },
              { kind: 'pool', address: 'pool.test' },
            ],
          },
          hostsFile: [{ address: '192.0.2.11', names: ['host-a'] }],
        },
        ...more,
      }),
    );
    return (problems[0].action?.step as any).args;
  };
  expect(argsOf({})).toEqual(['ntpd', '20', 'server 192.0.2.11', 'pool pool.test']);
  const ownClock = { timeSync: { synchronized: false, servesOwnClock: true } };
  expect(argsOf({ peer: ownClock, controlPlane: ownClock })).toEqual(['ntpd', '20', 'server 192.0.2.11']);
  expect(argsOf({ playbook: { pin: { timeServers: ['time.test'] } } })).toEqual(['ntpd', '20', 'server time.test']);
});
