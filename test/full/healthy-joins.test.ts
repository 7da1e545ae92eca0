// A false alarm is a fault. Ten joins on each profile, by both engines, and half of them on a busy machine.
import { afterAll, expect, it } from 'vitest';
import { reset } from '../lab/harness.js';
import { expectAlarms } from '../support/lab-alarms.js';
import { keepBusy } from '../support/lab-busy.js';
import { expectExit, expectReleased, findNode } from '../support/lab-cluster.js';

const spares = ['host-d', 'host-e', 'host-f'];

afterAll(() => reset(...spares));

it.each([
  ['kubekey', 'idle', spares],
  ['kubeadm', 'idle', ['host-d', 'host-e']],
  ['kubeadm', 'busy', spares],
  ['kubekey', 'busy', ['host-d', 'host-e']],
])(
  '%s with the machine %s joins %j with no alarm and no taint left, and doctor finds nothing',
  async (engine, machine, hosts) => {
    await reset(...spares);
    if (machine === 'busy') keepBusy();
    expectAlarms(await expectExit(0, 'add', ...hosts, '--engine', engine, '--yes'));
    for (const node of await Promise.all(hosts.map(findNode))) expect(node.spec.taints ?? []).toEqual([]);
    for (const host of hosts) await expectReleased(host);
    expectAlarms(await expectExit(0, 'doctor'));
  },
  600_000,
);
