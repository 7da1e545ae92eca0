import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { operatorMarks } from '../../../src/cluster/operator-marks.js';
import { findCni, profiles } from '../../../src/cni/profiles.js';
import { savedTables } from '../../../src/firewall/iptables.js';
import { ruleOwner } from '../../../src/leftovers/components.js';
import { leftoversSection } from '../../../src/leftovers/facts.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { isLifeline } from '../../../src/leftovers/network.js';
import { candidate, clusterNode, clusterSnapshot, link } from '../../support/facts.js';
import { leftoverFacts, put } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const src = new URL('../../../src/', import.meta.url);
const files = readdirSync(src, { recursive: true, encoding: 'utf8' }).filter((file) => /\.(ts|sh)$/.test(file));
const textOf = (file) => readFileSync(new URL(file, src), 'utf8');

it('knows every CNI that has a file, from the source and in the build', () => {
  const written = files.filter((file) => /^export const \w+: CniProfile =/m.test(textOf(file)));
  expect(written.sort()).toEqual([...profiles.map(({ name }) => `cni/known/${name}.ts`), 'cni/unknown.ts'].sort());
  const built = readdirSync(new URL('../dist', src))
    .map((file) => textOf(`../dist/${file}`))
    .join();
  expect(built).not.toContain('import.meta.glob');
  for (const { name } of profiles) expect(built).toMatch(new RegExp(`name:\\s*"${name}"`));
});

it('names a CNI in no more than six other files', () => {
  const names = new RegExp(`${profiles.map(({ name }) => name.replace('-', '-?')).join('|')}|felix|cali[-+*]`, 'i');
  const naming = files.filter((file) => !/^(cni|findings)\//.test(file) && names.test(textOf(file)));
  expect(naming.length, naming.join(', ')).toBeLessThanOrEqual(6);
});

it.each(profiles.map(({ name }) => name).filter((name) => name !== 'flannel'))('puts %s before flannel', (name) => {
  const order = profiles.map((profile) => profile.name);
  expect(order.indexOf(name)).toBeLessThan(order.indexOf('flannel'));
});

it('gives the unknown profile where no DaemonSet is known', () => {
  expect(findCni([{ metadata: { name: 'antrea-agent' } }]).profile.name).toBe('unknown');
});

it.each([
  ['-A OLD_CILIUM_FORWARD -j DROP', true],
  ['-A FLANNEL-FWD -s 10.233.64.0/18 -j ACCEPT', true],
  ['-A PREROUTING -j OVN-PREROUTING', true],
  ['-A WEAVE-NPC -j DROP', true],
  ['-A FORWARD -m comment --comment "cali:S93hcgKJrXEqnTfs" -j ACCEPT', true],
  ['-A INPUT -i cali-uplink -j DROP', false],
  ['-A INPUT -m comment --comment "before -j KUBE-SERVICES and CILIUM" -j DROP', false],
  ['-A WEAVERS -j DROP', false],
])("takes %s for the cluster's: %s", (rule, expected) => {
  const [saved] = savedTables(`*filter\n${rule}`)[0].rules;
  expect(Boolean(ruleOwner({ ...saved, rule }))).toBe(expected);
});

it("knows kube-proxy's rules in nftables by their table", () => {
  expect(ruleOwner({ rule: '', chain: 'filter-forward', nftTable: 'kube-proxy' })?.name).toBe('kube-proxy');
});

it.each([
  ['calico', 'wg-v6.cali'],
  ['cilium', 'cilium_host'],
  ['flannel', 'flannel.1'],
])('has NetworkManager leave the link of %s called %s', (cni, name) => {
  const globs = profiles.find((profile) => profile.name === cni).unmanagedLinks;
  expect(globs.filter((glob) => new RegExp(`^${glob.replace('*', '.*')}$`).test(name))).toHaveLength(1);
});

it("leaves a CNI's taint out of the operator's marks", () => {
  const taints = ['node.cilium.io/agent-not-ready', 'gpu'].map((key) => ({ key, effect: 'NoSchedule' as const }));
  expect(operatorMarks(clusterNode('host-d', { taints })).taints).toEqual([taints[1]]);
});

it.each([
  ['vxlan', null, false],
  ['vxlan', 'dummy', true],
  ['vxlan', 'vxlan', true],
  ['bridge', null, true],
])("takes a %s link with the host's address, which a %s link has too, for a lifeline: %s", (kind, other, expected) => {
  const { spec } = candidate('host-d');
  const addresses = [`${spec.internalAddress}/24`];
  const links = [link('one', { kind, addresses }), link('two', { kind: other, addresses })];
  expect(isLifeline(links[0], { links, routes: [] } as any, spec)).toBe(expected);
});

describe.runIf(canSandbox('ip'))('the script that reads leftovers', () => {
  it('is told where a CNI keeps its name for the host', async () => {
    const host = await sandbox();
    await put(host, { '/var/lib/calico/nodename': 'template\n' });
    const [problem] = judgeLeftovers(candidate('host-d', await leftoverFacts(host)), clusterSnapshot()).problems;
    expect(problem).toMatchObject({ id: 'stale-calico-identity', severity: 'error' });
    expect(problem.evidence).toContain('Calico knows the host as template.');
  });

  it('is told where a CNI pins its BPF objects', async () => {
    const host = await sandbox();
    await host.sh('mount -t tmpfs none /sys/fs; mkdir -p /sys/fs/bpf/cilium/devices /sys/fs/bpf/other');
    const { bpfPins } = leftoversSection.parse((await host.run(leftoversSection.script)).stdout);
    expect(bpfPins).toEqual(['/sys/fs/bpf/cilium/devices']);
  });
});
