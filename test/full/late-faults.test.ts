// Faults that come, or are let through, after the checks. Each holds the node or fails the join, with one cause.
import { afterEach, describe, expect, it, onTestFinished } from 'vitest';
import { fault, kubectl, lab, profile, reset, sh, waitFor } from '../lab/harness.js';
import { addWithFault, during, expectAlarms, expectCause } from '../support/lab-alarms.js';
import { expectExit, expectHeld, expectReleased } from '../support/lab-cluster.js';

describe.runIf(profile === 'current')('after the checks', () => {
  afterEach(() => reset('host-d'));

  it('a kubelet that exits at once ends the wait, with its last words', async () => {
    const began = Date.now();
    const report = await addWithFault(1, 'host-d', () => fault('kubelet-flag-unknown', 'host-d'));
    expectCause(report, 'kubelet-exits', 'host', /exits as it starts: .*unknown flag: --network-plugin/);
    expect(Date.now() - began).toBeLessThan(90_000);
  });

  it.each([
    [
      'xtables-lock-folder',
      'pods-cannot-start',
      /hostPath type check failed: \/run\/xtables\.lock is not a file[^]*a folder here/,
    ],
    ['snapshots-lost', 'pods-cannot-start', /snapshots\/\d+\/fs: no such file/],
    ['kubelet-cluster-dns', 'differs-from-peers', /--cluster-dns in \/etc\/default\/kubelet/],
  ])('%s is one finding, long before the time limit', async (name, id, words) => {
    const began = Date.now();
    expectCause(await addWithFault(4, 'host-d', () => fault(name, 'host-d')), id, 'host', words);
    expect(Date.now() - began).toBeLessThan(120_000);
    await expectHeld('host-d');
  });

  it("a webhook that dies during the join is the cluster's fault", async () => {
    const report = await addWithFault(4, 'host-d', () => fault('admission-webhook', 'host-d'));
    expectCause(report, 'admission-webhook', 'cluster', /policy\.lab\.test/);
  });

  it("a clone's tunnel MAC cuts a peer off, and holds the clone for as long as it does", async () => {
    const mac = (await sh('host-c', 'cat /sys/class/net/flannel.1/address')).trim();
    onTestFinished(async () => {
      await kubectl('delete', 'pods', '-A', '-l', 'k8s-app=flannel');
      await waitFor(() => expectExit(0, 'verify', 'host-c'), { timeoutMs: 120_000 });
    });
    const link = `flannel.1 address ${mac} mtu 1450 type vxlan id 1 local 192.0.2.14 dev eth0 dstport 8472 nolearning`;
    const report = await addWithFault(4, 'host-d', () => sh('host-d', `ip link add ${link}`));
    const words = `host-d announces the tunnel MAC ${mac}, which is host-c's`;
    expectCause(report, 'peer-cut-off', 'host', words);
    expectCause(await expectExit(4, 'verify', 'host-d'), 'peer-cut-off', 'host', words);
    await expectHeld('host-d');
  });

  it('a peer that worked before the join, and no longer does, holds the node', async () => {
    const report = await addWithFault(4, 'host-d', () => during('overlay-blocked', 'host-c'));
    expectCause(report, 'peer-cut-off', 'unknown', /host-c worked before host-d joined/);
  });

  it('a peer that was broken before does not, even with a DNS pod on it', async () => {
    await during('host-firewall-forward', 'host-b');
    const [warning] = expectAlarms(await expectExit(0, 'add', 'host-d', '--yes'), 'peer-broken');
    expect(warning).toMatchObject({ severity: 'warning', blame: 'peer', culprit: 'host-b' });
    await expectReleased('host-d');
  });

  it('a static pod counts, and the mode of its file is named', async () => {
    onTestFinished(() => lab('haproxy', 'off'));
    await lab('haproxy', 'on');
    const report = await addWithFault(4, 'host-d', () =>
      sh('host-d', 'install -D -m 600 /dev/null /etc/kubekey/haproxy/haproxy.cfg'),
    );
    expectCause(report, 'static-pod-down', 'host', /Permission denied[^]*haproxy\.cfg: 600 root here; 644 root/);
  });
});
