// A placeholder beside the real node controller.
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { createPlaceholder } from '../../src/cluster/hold.js';
import { kubectl, reset, sh, waitFor } from '../lab/harness.js';
import { expectExit, findNode } from '../support/lab-cluster.js';

const api: any = {
  create: async (path, object) =>
    JSON.parse(await sh('bastion', `kubectl create --raw ${path} -f -`, { input: JSON.stringify(object) })),
};
const createSickNode = (name) =>
  api.create('/api/v1/nodes', { metadata: { name }, status: { conditions: [{ type: 'Ready', status: 'False' }] } });
const manifest = '/etc/kubernetes/manifests/kube-controller-manager.yaml';
const controllerPid = () => sh('host-a', 'pidof kube-controller-manager || true');
const isKnown = (name) =>
  sh('bastion', `kubectl get events -o name --field-selector reason=RegisteredNode,involvedObject.name=${name}`);
const isEvicting = async (name) => (await findNode(name)).spec.taints?.some(({ effect }) => effect === 'NoExecute');

// Before 1.20.5, plain joins such as the lab's own can block the controller's queue for good. A restart empties it.
beforeEach(async () => {
  const before = await controllerPid();
  // A new label makes it a new pod, which the kubelet starts without its growing back-off.
  const relabel = `/^    started:/d; s/^    tier: control-plane$/&\\n    started: "${Date.now()}"/`;
  await sh('host-a', `sed '${relabel}' ${manifest} >/etc/kubernetes/next; mv /etc/kubernetes/next ${manifest}`);
  await waitFor(async () => !before || !(await controllerPid()).split(/\s/).includes(before.trim()));
  await waitFor(() => sh('host-a', 'curl -fsSk https://127.0.0.1:10257/healthz'), { what: 'the new controller' });
});

it('does not crash the controller manager by taking the name of a Node that it was about to taint', async () => {
  const names = [1, 2].map((number) => `sick-${process.pid}-${number}`);
  onTestFinished(async () => void (await kubectl('delete', 'node', ...names, '--ignore-not-found')));
  const pid = await controllerPid();
  await Promise.all(names.map(createSickNode));

  // The controller taints one Node in ten seconds, and keeps the other's name in a queue.
  for (const name of names) await waitFor(() => isKnown(name), { what: `the controller to see ${name}` });
  const queued = await waitFor(
    async () => {
      const tainted = await Promise.all(names.map(isEvicting));
      return tainted.includes(true) && names[tainted.indexOf(false)];
    },
    { timeoutMs: 240_000, what: 'one Node to be tainted' },
  );
  await kubectl('delete', 'node', queued);
  const hold: any = { version: 1, stage: 'joining' };
  await createPlaceholder(api, queued, { hold, labels: {}, taints: [] }, { arch: 'amd64', capacity: {} });

  const hasHadItsTurn = async () => (await isEvicting(queued)) || (await controllerPid()) !== pid;
  await waitFor(hasHadItsTurn, { timeoutMs: 120_000, what: "the placeholder's turn" });
  expect(await controllerPid()).toBe(pid);
});

it('leaves the controller able to evict from a sick node, after three hosts have joined at once', async () => {
  const spares = ['host-d', 'host-e', 'host-f'];
  const sick = `sick-${process.pid}-3`;
  onTestFinished(async () => {
    await kubectl('delete', 'node', sick, '--ignore-not-found');
    await reset(...spares);
  });
  await expectExit(0, 'add', ...spares, '--yes');
  await createSickNode(sick);
  await expect.poll(() => isEvicting(sick), { timeout: 60_000, interval: 500 }).toBe(true);
});
