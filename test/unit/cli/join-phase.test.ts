// The phases around an engine, with a stand-in engine, API and host.
import { describe, expect, it } from 'vitest';
import { toClusterNode } from '../../../src/cluster/nodes.js';
import { holdNodes } from '../../../src/commands/phases/hold.js';
import { joinHosts } from '../../../src/commands/phases/join.js';
import { NodejoinError } from '../../../src/model/errors.js';
import { candidate, clusterSnapshot, peer, playbook } from '../../support/facts.js';
import { fakeApi } from '../../support/fake-api.js';

const path = '/api/v1/nodes/host-d';
const registered = { status: { nodeInfo: { kubeletVersion: 'v1.31.4' } } };
const failure = new NodejoinError('kk failed', { code: 'kk-failed', remedy: '' });

async function joinWith(join, { canRetire = true, cluster = clusterSnapshot(), pods = [] } = {}) {
  const { api, objects, put } = fakeApi();
  const run = { id: 'r', log() {}, stop: new AbortController().signal, kill: new AbortController().signal };
  const node = () => objects.get(path) && toClusterNode(objects.get(path));
  const shell = { name: 'host-d', run: async () => ({ code: canRetire ? 0 : 1, stdout: 'backup /b', stderr: '' }) };
  const session = {
    run,
    api: { ...api, list: async () => pods },
    cluster,
    playbook: playbook(),
    node,
    remember() {},
    refreshNodes() {},
    shell: async () => shell,
  };
  const invocation = { run, report: { hosts: [], findings: [] } };
  const engine = {
    name: 'kubekey',
    worksAfterRegistration: true,
    join: async () => ({ failures: new Map(), unfinished: new Map(), problems: [], ...join({ objects, put }) }),
  };
  const held = await holdNodes(invocation, session, engine, [{ ...candidate(), reference: peer() }]);
  const joined = await joinHosts(invocation, session, engine, held, () => {});
  return { joined: joined.length, node: node(), host: invocation.report.hosts[0] };
}

const adopt = ({ objects, put }) => void put(path, { ...objects.get(path), ...registered });
const registerAnew = ({ put }) => void put(path, { metadata: { name: 'host-d' }, ...registered });
const fail = () => ({ failures: new Map([['host-d', failure]]) });

describe('a join', () => {
  it('is believed only when the kubelet has registered', async () => {
    expect(await joinWith(adopt)).toMatchObject({ joined: 1, host: { state: 'held', outcome: 'ok' } });
    expect(await joinWith(() => {})).toMatchObject({ joined: 0, node: undefined, host: { outcome: 'failed' } });
  });

  it('holds a Node again that the kubelet made anew', async () => {
    expect(await joinWith(registerAnew)).toMatchObject({
      node: { unschedulable: true },
      host: { findings: [{ id: 'hold-lost' }] },
    });
  });

  it.each([adopt, registerAnew])('that fails after registration is taken back', async (register) => {
    expect(await joinWith((server) => register(server) ?? fail())).toMatchObject({ joined: 0, node: undefined });
  });

  it('keeps the Node held when the kubelet cannot be stopped', async () => {
    expect(await joinWith(fail, { canRetire: false })).toMatchObject({
      node: { unschedulable: true },
      host: { state: 'half-joined' },
    });
  });

  it('fails, and stays held, when the engine breaks off after registration', async () => {
    const breakOff = (server) => {
      adopt(server);
      throw failure;
    };
    expect(await joinWith(breakOff)).toMatchObject({
      node: { unschedulable: true },
      host: { outcome: 'failed' },
    });
  });

  it('is marked done on the hold only when the engine got to its end', async () => {
    expect((await joinWith(adopt)).node.hold.engineDone).toBe(true);
    const { node, host } = await joinWith((server) => adopt(server) ?? { unfinished: new Map([['host-d', failure]]) });
    expect([node.unschedulable, node.hold.engineDone, host.outcome]).toEqual([true, undefined, 'failed']);
  });

  it('names the workloads that landed while the hold was lost', async () => {
    const pod = (name, kind) => ({ metadata: { name, namespace: 'shop', ownerReferences: [{ kind }] } });
    const { host } = await joinWith(registerAnew, { pods: [pod('web-1', 'ReplicaSet'), pod('agent', 'DaemonSet')] });
    expect(host.findings[0].summary).toMatch(/held again. shop\/web-1 landed on it/);
  });

  it('leaves out the taint that a system DaemonSet would not tolerate', async () => {
    const cluster = clusterSnapshot({ daemonSets: [{ name: 'cni', tolerations: [] }] });
    expect((await joinWith(adopt, { cluster })).node).toMatchObject({ unschedulable: true, taints: [] });
  });
});
