// nodejoin's own SSH, facts, rules and fixes against two virtual machines. The cluster around them is synthetic.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';
import { judgeLeftovers } from '../../src/leftovers/judge.js';
import { need } from '../../src/model/fact.js';
import { judgeHost } from '../../src/rules/index.js';
import { createConnections } from '../../src/ssh/connections.js';
import { applyAction } from '../../src/workflow/apply-action.js';
import { readFacts } from '../../src/workflow/read-facts.js';
import { startMachines } from '../lab/lib/vm.js';
import { directEngine } from '../unit/rules/scenario.js';
import { clusterNode, clusterSnapshot, engineTraits, hostContext, hostSpec, playbook } from './facts.js';

export const ipip = { kind: 'ipip', protocol: 'ip', number: 4 };
export const engine = engineTraits(directEngine);

const node = clusterNode('host-b', { controlPlane: true, runtime: { name: 'containerd', version: '1.6.20' } });
const cluster = clusterSnapshot({
  nodes: [node],
  apiServers: [{ address: '192.0.2.12', port: 6443 }],
  endpoint: { host: '192.0.2.12', port: 6443 },
  proxyMode: 'ipvs',
  daemonSets: [],
  dns: { ...clusterSnapshot().dns, pods: [] },
});

/** `peer` is host-b, the one node; `host` is host-d. Both run for the whole file. */
export function useMachines() {
  const home = mkdtempSync(join(tmpdir(), 'nodejoin-home-'));
  const connections = createConnections({ onNewHostKey() {}, log() {} });
  const machines = new Map();
  let stop;
  beforeAll(async () => {
    vi.stubEnv('HOME', home);
    const started = await startMachines('host-b', 'host-d');
    stop = started.stop;
    for (const machine of started.machines) machines.set(machine.name, machine);
  });
  afterAll(async () => {
    await connections.close();
    await stop?.();
    rmSync(home, { recursive: true });
  });

  const shell = (name) => connections.open(name, machines.get(name).login);
  const facts = async (name) => readFacts(await shell(name), cluster);
  const run = { id: 'run-1', stop: new AbortController().signal, log() {} };
  const session: any = { run, cluster, shell, facts, playbook: playbook(), controlPlane: { name: 'host-b' } };

  /** Reads both afresh, and gives what the rules find on the host. */
  async function look() {
    const [own, theirs] = await Promise.all([facts('host-d'), facts('host-b')]);
    const host = { spec: hostSpec('host-d'), facts: own, state: 'fresh' as const };
    const reference = { node: { ...node, kernel: need(theirs.system).kernel }, facts: theirs };
    const context = hostContext({ host, reference, controlPlane: reference, cluster, engine });
    const problems = [...judgeHost(context).problems, ...judgeLeftovers(host, cluster).problems];
    const apply = (action) => applyAction(session, { ...host, reference }, action, () => {});
    return { host, reference, problems, ids: problems.map(({ id }) => id), apply };
  }

  return {
    session,
    look,
    onPeer: (script) => machines.get('host-b').sh(script),
    onHost: (script) => machines.get('host-d').sh(script),
    rebootHost: () => machines.get('host-d').reboot(),
  };
}
