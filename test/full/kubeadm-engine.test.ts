import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import {
  exec,
  fault,
  heal,
  lab,
  nodejoin,
  profile,
  readConfig,
  reset,
  sh,
  spawnOn,
  waitFor,
  writeFile,
} from '../lab/harness.js';
import { addDirectly, etcOf, expectOk, joinTokens } from '../support/direct-lab.js';
import { expectReleased, findNode } from '../support/lab-cluster.js';
import { NODES, hostsEntry } from '../support/lab-kk.js';

const SPARES = ['host-d', 'host-e', 'host-f'];

// One story, since each join takes a while.
describe('the direct engine, with three hosts at once behind a local haproxy', () => {
  let etcBefore, kubeletInode;
  const inodeOfKubelet = () => sh('host-d', 'stat -c %i /usr/local/bin/kubelet');

  beforeAll(async () => {
    await lab('haproxy', 'on');
    // As on an air-gapped site, the workers hold their images but can no longer pull them either.
    for (const host of ['host-b', 'host-c', 'host-d']) await fault('image-pull', host);
    await fault('firewalld-on', 'host-e');
    etcBefore = await Promise.all(NODES.map(etcOf));
  });
  afterAll(async () => {
    await heal('host-b', 'host-c');
    await reset(...SPARES);
    await lab('haproxy', 'off');
  });

  it('leaves no half-written file when a transfer is cut off', async () => {
    const run = spawnOn('bastion', ['nodejoin', 'add', 'host-d', '--yes', '--engine', 'kubeadm']);
    // Holds the writer still in the middle of kubeadm, until the bastion's end is gone.
    const freeze = `until part=$(compgen -G '/usr/local/bin/.kubeadm.nodejoin-*'); do sleep 0.01; done
      writer=$(pgrep -f "^dd of=$part"); kill -STOP $writer; echo $writer`;
    const writer = await sh('host-d', 'timeout 120 bash -e', { input: freeze }).finally(() => run.kill('SIGKILL'));
    await run.done;
    await sh('host-d', `kill -CONT ${writer}`);
    await waitFor(async () => (await sh('host-d', 'ls -A /usr/local/bin')) === 'kubelet\n', { what: 'the part to go' });
    await sh('host-d', 'cmp /usr/local/bin/kubelet /opt/lab/kit/bin/kubelet');
    kubeletInode = await inodeOfKubelet();
  });

  it('finishes that host on the next run, with images from a peer, and joins two more', async () => {
    const result = await addDirectly(...SPARES);
    expectOk(result);
    await Promise.all(SPARES.map(expectReleased));
    expect(await inodeOfKubelet()).toBe(kubeletInode);
    expect(result.report.hosts.find(({ name }) => name === 'host-e').actions).toContainEqual(
      expect.objectContaining({ id: 'stop-firewall', status: 'done' }),
    );
  });

  it('switches each host and its pods to its own haproxy', async () => {
    for (const host of SPARES) {
      expect(await hostsEntry(host, 'lb.kubesphere.local')).toBe('127.0.0.1');
      const ofPods = await sh(host, 'grep -h lb.kubesphere.local /var/lib/kubelet/pods/*/etc-hosts | sort -u');
      expect(ofPods).toBe('127.0.0.1  lb.kubesphere.local\n');
      await sh(host, `kubectl --kubeconfig /etc/kubernetes/kubelet.conf get --raw /api/v1/nodes/${host}`);
    }
  });

  it('gives each its own key, changes no existing node, and changes nothing when run again', async () => {
    const keyOf = (host) => sh(host, 'sha256sum </var/lib/kubelet/pki/kubelet-client-current.pem');
    expect(new Set(await Promise.all([...NODES, ...SPARES].map(keyOf))).size).toBe(6);
    const etc = await etcOf('host-f');
    expectOk(await addDirectly('host-f'));
    expect(await Promise.all([...NODES, 'host-f'].map(etcOf))).toEqual([...etcBefore, etc]);
  });
});

describe('the direct engine', () => {
  afterEach(() => reset('host-d', 'host-e'));

  it("needs no KubeKey config, and one host's dying kubelet neither stops nor long delays another", async () => {
    const config = await readConfig();
    const inventory = 'version: 1\ncluster: { controlPlane: [host-a], engine: kubeadm }\n';
    await writeFile('bastion', '/tmp/plain/nodejoin.yaml', inventory);
    // A file where the kubelet needs a folder.
    await writeFile('host-d', '/etc/kubernetes/pki', '');
    const started = Date.now();
    const { code, stdout } = await exec('bastion', [
      'sh',
      '-c',
      'cd /tmp/plain && nodejoin add host-d host-e --skip differs-from-peers --yes --json',
    ]);
    const [failed, joined] = JSON.parse(stdout).hosts;
    expect([code, joined.outcome, joined.state]).toEqual([1, 'ok', 'member']);
    expect(failed.findings).toContainEqual(
      expect.objectContaining({ id: 'kubelet-exits', summary: expect.stringContaining('/etc/kubernetes/pki') }),
    );
    expect(Date.now() - started).toBeLessThan(200_000);
    expect([await findNode('host-d'), await joinTokens(), await readConfig()]).toEqual([undefined, '', config]);
  });

  it.runIf(profile === 'current')('finds another architecture and a missing library in the pre-flight', async () => {
    await fault('arch-mismatch', 'host-d');
    await sh('host-b', 'cp /usr/sbin/ipset /opt/cni/bin/linked');
    try {
      const { code, report } = await nodejoin('check', 'host-d', 'host-e', '--engine', 'kubeadm', '--json');
      expect(code).toBe(3);
      expect(report.hosts[0].findings.map(({ id }) => id)).toContain('reference-arch-differs');
      expect(report.hosts[1].findings).toContainEqual(
        expect.objectContaining({ id: 'binary-incompatible', evidence: expect.stringContaining('libipset') }),
      );
    } finally {
      await sh('host-b', 'rm /opt/cni/bin/linked');
    }
  });
});
