import { describe, expect, it } from 'vitest';
import { createPlaceholder, dropHold, markJoined, releaseHold } from '../../../src/cluster/hold.js';
import { heldTaint, holdOf, keptOffBy, withHold } from '../../../src/cluster/hold-marks.js';
import { fakeApi } from '../../support/fake-api.js';

const path = '/api/v1/nodes/host-d';
const hold = {
  version: 1,
  run: 'run-1',
  stage: 'joining',
  machine: 'm',
  engine: 'kubekey',
  playbook: 'default',
  probes: ['dns-service'],
};
const ownTaint = { key: 'dedicated', value: 'ci', effect: 'NoSchedule' };
const marks = { hold, labels: { pool: 'ci' }, taints: [ownTaint, heldTaint] };
const machine = { arch: 'amd64', capacity: {} };

async function held() {
  const server = fakeApi();
  return { ...server, seen: await createPlaceholder(server.api, 'host-d', marks, machine) };
}

describe('the hold', () => {
  it('is on the Node from its creation', async () => {
    expect((await held()).seen).toMatchObject({
      unschedulable: true,
      registered: false,
      hold,
      labels: { pool: 'ci' },
      taints: [ownTaint, heldTaint],
    });
  });

  it('begins with a Ready condition, which the node controller takes for granted, and not as a silent Node', async () => {
    const { objects, seen } = await held();
    expect(objects.get(path).status.conditions).toMatchObject([{ type: 'Ready', status: 'False' }]);
    expect(seen).toMatchObject({ ready: false, silent: false });
  });

  it("is released without the operator's labels and taints", async () => {
    const { api, seen } = await held();
    expect(await releaseHold(api, seen)).toMatchObject({
      unschedulable: false,
      hold: undefined,
      labels: { pool: 'ci' },
      taints: [ownTaint],
    });
  });

  it('is not released when another run has placed its own, even between the read and the write', async () => {
    const { api, seen, objects, put, control } = await held();
    control.beforeWrite = () => {
      control.beforeWrite = () => {};
      put(path, withHold(objects.get(path), { ...marks, hold: { ...hold, run: 'run-2' } }));
    };
    expect(await releaseHold(api, seen)).toMatchObject({ unschedulable: true, hold: { run: 'run-2' } });
  });

  it('is not released on a Node that was made anew', async () => {
    const { api, seen, objects } = await held();
    objects.delete(path);
    await createPlaceholder(api, 'host-d', marks, machine);
    expect(await releaseHold(api, seen)).toMatchObject({ unschedulable: true });
  });

  it("leaves somebody else's cordon alone", async () => {
    const { api, seen, put } = await held();
    put(path, { metadata: { name: 'host-d', uid: seen.uid }, spec: { unschedulable: true } });
    expect(await releaseHold(api, seen)).toMatchObject({ unschedulable: true });
  });

  it('is dropped only from an uncordoned Node, which is never cordoned again', async () => {
    const { api, seen, objects } = await held();
    expect((await dropHold(api, seen))?.hold).toEqual(hold);
    objects.get(path).spec.unschedulable = false;
    expect(await markJoined(api, seen, marks)).toMatchObject({ unschedulable: false });
    expect(await dropHold(api, seen)).toMatchObject({ hold: undefined, taints: [ownTaint] });
  });

  it('reads version 1 as it is stored on Nodes', () => {
    const stored =
      '{"version":1,"run":"run-1","stage":"joining","machine":"m","engine":"kubekey","playbook":"default","probes":["dns-service"]}';
    expect(holdOf({ metadata: { annotations: { 'nodejoin/hold': stored } } })).toEqual(hold);
  });

  it.each(['{', 'null', JSON.stringify({ ...hold, version: 2 }), JSON.stringify({ ...hold, probes: [] })])(
    'takes %s for unreadable, not for absent',
    (text) => {
      expect(holdOf({ metadata: { annotations: { 'nodejoin/hold': text } } })).toBe('unreadable');
    },
  );

  it.each([
    [[{ operator: 'Exists' }], 0],
    [[{ operator: 'Exists', effect: 'NoSchedule' }], 0],
    [[{ key: 'nodejoin/held' }], 0],
    [[{ operator: 'Exists', effect: 'NoExecute' }], 1],
    [[{ key: 'node-role.kubernetes.io/master', operator: 'Exists' }], 1],
    [[], 1],
  ])('knows whether %j tolerates its taint', (tolerations, keptOff) => {
    expect(keptOffBy(heldTaint, [{ tolerations }])).toHaveLength(keptOff);
  });
});
