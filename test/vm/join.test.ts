// A whole join, of a slow host with a kernel of its own: cgroup v2, and kube-proxy with IPVS.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { lab, sh } from '../lab/harness.js';
import { replaceWithMachine } from '../lab/lib/vm-spare.js';
import { errorIds, expectExit, expectReleased } from '../support/lab-cluster.js';

// The other nodes' kernel has no IPVS, so their pods stay on a copy of the old settings.
const ipvsForNewNodes = `
  k() { kubectl -n kube-system "$@"; }
  use() { k patch ds kube-proxy -p '{"spec":{"updateStrategy":{"type":"'$2'"},"template":{"spec":{"volumes":[{"name":"kube-proxy","configMap":{"name":"'$1'"}}]}}}}'; }
  k get cm kube-proxy -o json | jq '.metadata = { name: "kube-proxy-iptables" }' | k create -f -
  use kube-proxy-iptables RollingUpdate
  k rollout status ds kube-proxy
  use kube-proxy OnDelete
  k get cm kube-proxy -o json | sed 's/mode: iptables/mode: ipvs/' | k replace -f -`;

let machine;
beforeAll(async () => {
  await lab('up', '--profile', 'current');
  [machine] = await Promise.all([replaceWithMachine('host-d'), sh('bastion', ipvsForNewNodes)]);
});
afterAll(async () => {
  await machine?.stop();
  await lab('down');
});

it('joins, proves and releases it', async () => {
  const report = await expectExit(0, 'add', 'host-d', '--engine', 'kubeadm', '--yes');

  expect(errorIds(report)).toEqual([]);
  await expectReleased('host-d');
  expect(await machine.sh('ipvsadm -S -n')).toContain('-A -u 10.233.0.3:53');
  expect(await machine.sh('stat -fc %T /sys/fs/cgroup')).toBe('cgroup2fs\n');
});
