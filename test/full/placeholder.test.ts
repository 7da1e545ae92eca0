// A placeholder beside the real node controller.
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { createPlaceholder } from '../../src/cluster/hold.js';
import { fault, heal, kubectl, sh, waitFor } from '../lab/harness.js';
import { findNode } from '../support/lab-cluster.js';

const api: any = {
  create: async (path, object) =>
    JSON.parse(await sh('bastion', `kubectl create --raw ${path} -f -`, { input: JSON.stringify(object) })),
};
const controllerPid = () => sh('host-a', 'pidof kube-controller-manager || true');
const isKnown = (name) =>
  sh('bastion', `kubectl get events -o name --field-selector reason=RegisteredNode,involvedObject.name=${name}`);
const isEvicting = async (name) => (await findNode(name)).spec.taints?.some(({ effect }) => effect === 'NoExecute');

// Earlier joins leave names in the controller's queue, and before 1.20.5 can block it for good. A restart empties it.
beforeAll(() => fault('token-invalid', 'host-a').finally(() => heal('host-a')));

it('does not crash the controller manager by taking the name of a Node that it was about to taint', async () => {
  const names = [1, 2].map((number) => `sick-${process.pid}-${number}`);
  onTestFinished(async () => void (await kubectl('delete', 'node', ...names, '--ignore-not-found')));
  const pid = await controllerPid();
  const status = { conditions: [{ type: 'Ready', status: 'False' }] };
  await Promise.all(names.map((name) => api.create('/api/v1/nodes', { metadata: { name }, status })));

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
