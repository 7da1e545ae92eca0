// `add` through the real kk that NODEJOIN_LAB_KK names. It changes the nodes for good, so it has a lab to itself.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { exec, fault, heal, lab, sh, waitFor } from '../lab/harness.js';
import { etcOf } from '../support/direct-lab.js';
import { errorIds, expectExit, expectHeld, expectReleased } from '../support/lab-cluster.js';
import { configFlags, endpointLines, expectNoTraces, hostsEntry } from '../support/lab-kk.js';
import { hostIn } from '../support/lab-verify.js';

/** The profile whose Kubernetes and runtime each release knows. */
const PROFILE_OF = { 1.1: 'legacy', 2.3: 'legacy', 3.1: 'current', 4: 'current' };
const jenkins = 'name:ks-jenkins.kubesphere-devops-system';
const tokens = () => sh('host-a', 'kubeadm token list | grep -c authentication || true');

let flags;
beforeAll(async () => {
  expect(process.env.NODEJOIN_LAB_KK, 'NODEJOIN_LAB_KK').toBeTruthy();
  await lab('up');
  const { stdout, stderr } = await exec('bastion', ['./kk', 'version']);
  const [, release] = /(?:\bVersion|[gG]itVersion"?):"v?(4|\d\.\d)/.exec(stdout + stderr);
  await lab('up', '--profile', PROFILE_OF[release]);
  await lab('kk', release);
  // kk 3 pulls images with crictl, which the lab lacks.
  flags = release === '3.1' ? ['--', '--skip-pull-images'] : configFlags(release);
});
afterAll(() => lab('down'));

const add = (code, ...args) => expectExit(code, 'add', '--yes', ...args, ...flags);

it('the silent node: joined, held while it cannot resolve Jenkins, and released, with the workers as they were', async () => {
  const state = () => Promise.all([endpointLines(), etcOf('host-b'), etcOf('host-c'), tokens()]);
  const before = await state();

  const adding = add(4, 'host-d', '-p', 'kubesphere-devops');
  // kk brings the kubelet, so by then the checks are over.
  const kkAtWork = waitFor(() => sh('host-d', 'ls /usr/local/bin/kubelet'), { timeoutMs: 240_000, what: 'kk' });
  await Promise.race([kkAtWork, adding]);
  await fault('overlay-blocked', 'host-d');
  const report = await adding;

  expect(errorIds(report)).toEqual(['overlay-blocked']);
  expect(hostIn(report, 'host-d').probes).toContainEqual(expect.objectContaining({ id: jenkins, result: 'fail' }));
  await expectHeld('host-d');

  await heal('host-d');
  await expectExit(0, 'verify', 'host-d');
  await expectReleased('host-d');
  expect(await state()).toEqual(before);
  expect(await hostsEntry('host-d', 'host-b')).toBe('192.0.2.12');
  await sh('host-d', 'test ! -e /root/.kube/config');
  await expectNoTraces();
});

it('joins a host that still has a kubelet binary, with --no-isolate', async () => {
  await sh('host-e', 'cp /opt/lab/kit/bin/kubelet /usr/local/bin/');
  await add(0, 'host-e', '--no-isolate');
  await expectReleased('host-e');
  expect(await hostsEntry('host-b', 'host-e')).toBe('192.0.2.15');
  for (const host of ['host-a', 'host-e']) expect(await hostsEntry(host, 'host-b')).toBe('192.0.2.12');
});
