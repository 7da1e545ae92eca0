// The main cases of the diagnosis; test/full has every cause.
import { describe, expect, it, onTestFinished } from 'vitest';
import { fault, heal, images, kubectl, profile, sh } from '../lab/harness.js';
import { errorIds, expectExit } from '../support/lab-cluster.js';
import { expectDiagnoses, hostIn, probePods, smokePlaybook, wordsOf } from '../support/lab-verify.js';

describe.runIf(profile !== 'legacy')('verify', () => {
  it('passes every node, from pods that the restricted Pod Security level admits', async () => {
    await sh('bastion', 'kubectl get namespace nodejoin || kubectl create namespace nodejoin');
    await kubectl('label', '--overwrite', 'namespace', 'nodejoin', 'pod-security.kubernetes.io/enforce=restricted');
    onTestFinished(
      async () => void (await kubectl('label', 'namespace', 'nodejoin', 'pod-security.kubernetes.io/enforce-')),
    );
    const report = await expectExit(0, 'verify', '--all');
    expect(report.hosts.map(({ findings }) => findings)).toEqual([[], [], []]);
    expect(new Set(report.hosts.flatMap(({ probes }) => probes.map(({ result }) => result)))).toEqual(
      new Set(['pass']),
    );
    expect(await probePods()).toEqual([]);
  });

  it('names the port and the direction of a blocked overlay, and saves the evidence', async () => {
    const report = await expectDiagnoses({
      'host-c': ['overlay-blocked-inbound', 'overlay-blocked', /Open UDP 8472 \(VXLAN\) inbound to host-c/],
    });
    const [archive] = /\/\S+\.tar\.gz/.exec(report.notes.join('\n'));
    expect(await sh('bastion', `tar -xzOf ${archive} evidence/host-c/facts.json`)).toContain('flannel.1');
  });

  it('blames only the broken node when all are verified, and goes on past one that refuses SSH', async () => {
    onTestFinished(() => heal('host-b', 'host-c'));
    await fault('mtu-mismatch', 'host-c');
    const narrow = await expectExit(4, 'verify', '--all');
    expect(narrow.hosts.map(({ outcome }) => outcome)).toEqual(['ok', 'ok', 'unverified']);
    expect(errorIds(narrow)).toEqual(['mtu-mismatch']);

    await heal('host-c');
    await fault('ssh-unreachable', 'host-b');
    const locked = await expectExit(4, 'verify', '--all');
    expect(locked.hosts.map(({ outcome }) => outcome)).toEqual(['ok', 'unverified', 'ok']);
    expect(errorIds(locked)).toEqual(['ssh-unreachable']);
  });

  it("reports a failed smoke Job's log without its secret, and deletes the Job", async () => {
    const playbook = await smokePlaybook(images.busybox, 'echo "no compiler in $$HOME for $API_TOKEN"; exit 3');
    const vars = ['--var', 'BUILD_NUMBER=1.36', '--var', 'API_TOKEN=Tr0ub4dor'];
    const report = await expectExit(4, 'verify', 'host-c', '-p', playbook, ...vars);
    expect(errorIds(report)).toEqual(['smoke-job-failed']);
    expect(wordsOf(hostIn(report, 'host-c').findings[0])).toMatch(/no compiler in \/.* for \[redacted\]/);
    const traces = `cd ~/.local/state/nodejoin/runs/${report.runId} && cat *.log *.json && tar -xzOf evidence.tar.gz`;
    expect(await sh('bastion', traces)).not.toContain('Tr0ub4dor');
    expect(await probePods()).toEqual([]);
  });
});
