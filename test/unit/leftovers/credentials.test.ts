import { readlinkSync } from 'node:fs';
// The real scripts on a throwaway machine, with synthetic certificates of two clusters whose names are all the same.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { applyAction } from '../../../src/workflow/apply-action.js';
import { removeAdminKubeconfigs } from '../../../src/leftovers/credentials.js';
import { cleanUp } from '../../../src/leftovers/clean-up.js';
import { retireKubelet } from '../../../src/leftovers/clean.js';
import { removeCredentials } from '../../../src/leftovers/credentials.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { firstAction, under } from '../../support/actions.js';
import { candidate, clusterSnapshot, hostSpec } from '../../support/facts.js';
import { leftoverFacts, put, standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

function newCluster(name) {
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-test-'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj'.split(' ');
  const issue = (subject, flags = '-CA ca.crt -CAkey ca.key -keyout key') =>
    execFileSync('openssl', [...request, subject, ...flags.split(' ')], { cwd: folder, stdio: 'pipe' }).toString();
  issue('/CN=kubernetes', '-keyout ca.key -out ca.crt');
  const cluster = {
    secret: `SECRET-${name}`,
    token: `${name.padEnd(6, 'x')}.0123456789abcdef`,
    ca: readFileSync(join(folder, 'ca.crt'), 'utf8'),
    admin: issue('/O=system:masters/CN=kubernetes-admin'),
    viewer: issue('/O=viewers/CN=ana'),
    node: issue('/O=system:nodes/CN=system:node:host-d'),
  };
  rmSync(folder, { recursive: true });
  return cluster;
}

const entries = (cluster, user, name = 'cluster.local') => ({
  clusters: [{ name, cluster: { server: 'https://127.0.0.1:1', 'certificate-authority-data': btoa(cluster.ca) } }],
  users: [{ name, user }],
  contexts: [{ name, context: { cluster: name, user: name } }],
  'current-context': name,
});
const login = (cluster, role) => ({
  'client-certificate-data': btoa(cluster[role]),
  'client-key-data': cluster.secret,
});
const kubeconfig = (cluster, user) => stringify(entries(cluster, user), { lineWidth: 0 });
const secretVolume = '/var/lib/kubelet/pods/p/volumes/kubernetes.io~projected/api';

const nodeFiles = (cluster, site = '') =>
  Object.fromEntries(
    Object.entries({
      '/etc/kubernetes/pki/ca.crt': cluster.ca,
      '/etc/kubernetes/kubelet.conf': kubeconfig(cluster, login(cluster, 'node')),
      '/etc/kubernetes/bootstrap-kubelet.conf': kubeconfig(cluster, { token: cluster.token }),
      '/etc/kubernetes/kubeadm-config.yaml': `kind: JoinConfiguration\ntoken: "${cluster.token}"\n`,
      '/etc/cni/net.d/calico-kubeconfig': kubeconfig(cluster, { token: cluster.secret }),
      '/var/lib/kubelet/pki/kubelet-client-2026-01-01.pem': cluster.node + cluster.secret,
      '/var/lib/kubelet/pki/kubelet.key': cluster.secret,
      [`${secretVolume}/..data/token`]: cluster.secret,
    }).map(([path, text]) => [site + path, text]),
  );

async function newHost(files) {
  const host = await sandbox();
  await host.sh('mount -t tmpfs tmp /tmp');
  await put(host, { '/etc/passwd': 'root:x:0:0::/var/root:/bin/sh\nops:x:9:9::/var/ops:/bin/sh\n', ...files });
  const holding = async ({ secret, token }) =>
    (await host.run('grep -rlF -e "$1" -e "$2" /etc /var', { args: [secret, token] })).stdout.split('\n').slice(0, -1);
  return { ...host, holding };
}

describe.runIf(canSandbox('openssl', 'getent', 'ip'))('credentials', () => {
  let ours, theirs;
  beforeAll(() => void ([ours, theirs] = [newCluster('ours'), newCluster('theirs')]));
  const [rootConfig, opsConfig] = ['/var/root/.kube/config', '/var/ops/.kube/config'];

  it("takes the admin kubeconfig from root's home and the SSH user's", async () => {
    const admin = kubeconfig(ours, login(ours, 'admin'));
    const host = await newHost({ [rootConfig]: admin, [opsConfig]: admin });
    expect(await removeAdminKubeconfigs(host, ours.ca, 'ops')).toEqual([rootConfig, opsConfig]);
    expect(await host.holding(ours)).toEqual([]);
  });

  it.each([
    ["another cluster's admin", () => ({ [rootConfig]: kubeconfig(theirs, login(theirs, 'admin')) })],
    ["a person's own login", () => ({ [rootConfig]: kubeconfig(ours, login(ours, 'viewer')) })],
    ['a file that is not YAML', () => ({ [rootConfig]: 'users:\n- {' })],
    [
      "a control-plane host's",
      () => ({ [rootConfig]: kubeconfig(ours, login(ours, 'admin')), '/etc/kubernetes/manifests/etcd.yaml': '' }),
    ],
  ])('leaves %s', async (_, files) => {
    const host = await newHost(files());
    expect(await removeAdminKubeconfigs(host, ours.ca, 'ops')).toEqual([]);
    expect(await host.sh(`cat ${rootConfig}`)).toBe(files()[rootConfig]);
  });

  it("leaves the operator's own, on the machine that nodejoin runs on", async () => {
    const host = await newHost({ [rootConfig]: kubeconfig(ours, login(ours, 'admin')) });
    await standIn(host, 'readlink', `echo '${readlinkSync('/proc/self/ns/net')}'`);
    expect(await removeAdminKubeconfigs(host, ours.ca, 'ops')).toEqual([]);
  });

  it('leaves a home on a network share, which other machines use', async () => {
    const host = await newHost({ [opsConfig]: kubeconfig(ours, login(ours, 'admin')) });
    await standIn(host, 'stat', 'echo nfs');
    expect(await removeAdminKubeconfigs(host, ours.ca, 'ops')).toEqual([]);
  });

  it('quotes no credential when the search is killed', async () => {
    const host = await newHost({ [rootConfig]: kubeconfig(ours, login(ours, 'admin')) });
    const run = async (script, options) => ({ ...(await host.run(script, options)), code: 137 });
    const error = await removeAdminKubeconfigs({ name: 'host-d', run }, ours.ca, 'ops').catch((error) => error);
    expect([error.message, error.evidence]).toEqual(['Could not look for credentials on host-d: exit code 137', '']);
  });

  it('keeps the other clusters of a merged file, and makes none of them current', async () => {
    const [a, b] = [entries(ours, login(ours, 'admin'), 'a'), entries(theirs, login(theirs, 'admin'), 'b')];
    const both = (key) => [...a[key], ...b[key]];
    const merged = { ...a, clusters: both('clusters'), users: both('users'), contexts: both('contexts') };
    const host = await newHost({ [opsConfig]: stringify(merged) });
    await host.sh(`chmod 640 ${opsConfig}`);
    expect(await removeAdminKubeconfigs(host, ours.ca, 'ops')).toEqual([opsConfig]);
    expect(parse(await host.sh(`cat ${opsConfig}`))).toEqual({
      ...b,
      clusters: merged.clusters,
      'current-context': '',
    });
    expect(await host.sh('stat -c %a /var/ops/.kube/*')).toBe('640\n');
  });

  it("leaves none on a removed host or in its backups, though a volume is mounted, and all of another cluster's", async () => {
    const foreign = nodeFiles(theirs, '/var/lib/nodejoin/backup/2024-a/files');
    const volume = '/var/lib/kubelet/pods/p/volumes/kubernetes.io~csi/data';
    const host = await newHost({ ...foreign, ...nodeFiles(ours, '/var/lib/nodejoin/backup/2025-b/files') });
    await host.sh(`mkdir -p ${secretVolume} ${volume}; mount -t tmpfs a ${secretVolume}; mount -t tmpfs b ${volume}`);
    await put(host, {
      ...nodeFiles(ours),
      [opsConfig]: kubeconfig(ours, login(ours, 'viewer')),
      [`${volume}/file`]: 'precious',
      '/etc/cni/net.d/calico-tls/etcd-key': ours.secret,
      '/var/sub-path': '',
    });
    await host.sh(`mount --bind ${secretVolume}/..data/token /var/sub-path`);

    await retireKubelet(host, 'r');
    await removeCredentials(host, ours.ca, 'ops');

    expect(await host.holding(ours)).toEqual([]);
    expect(await host.sh(`cat ${Object.keys(foreign).join(' ')}`)).toBe(Object.values(foreign).join(''));
    expect(await host.sh(`cat ${volume}/file`)).toBe('precious');
    expect(await removeCredentials(host, ours.ca, 'ops')).toEqual([]);
  });

  it("keeps a backup's keys when nothing says whose they are", async () => {
    const key = '/var/lib/nodejoin/backup/2024-a/files/var/lib/kubelet/pki/kubelet.key';
    expect(await removeCredentials(await newHost({ [key]: 'key' }), ours.ca, 'ops')).toEqual([]);
  });

  it("puts none into a backup even for a moment, and all of another cluster's", async () => {
    const cluster = { ...clusterSnapshot(), caCertificate: ours.ca };
    const cleanUntilCut = async (owner) => {
      const host = await newHost(nodeFiles(owner));
      const action = firstAction(judgeLeftovers(candidate('host-d', await leftoverFacts(host)), cluster).problems);
      const run = async (script, options) => {
        const result = await host.run(script, options);
        if (/^backup /m.test(result.stdout)) throw new Error('cut');
        return result;
      };
      const session = { cluster, run: { id: 'r' }, shell: async () => ({ name: 'host-d', run }) } as any;
      await expect(applyAction(session, candidate('host-d'), action, () => {})).rejects.toThrow('cut');
      return host.holding(owner);
    };
    expect(await cleanUntilCut(ours)).toEqual([]);
    expect(await cleanUntilCut(theirs)).toEqual(Array(7).fill(expect.stringContaining('/backup/')));
  });

  it('leaves earlier backups alone when stale-kubelet-state is skipped', async () => {
    const earlier = nodeFiles(ours, '/var/lib/nodejoin/backup/2025-b/files');
    const host = await newHost({ ...earlier, '/etc/cni/net.d/10-flannel.conflist': '{}' });
    const cluster = { ...clusterSnapshot(), caCertificate: ours.ca };
    const { problems } = judgeLeftovers(candidate('host-d', await leftoverFacts(host)), cluster);
    const [action] = under({ skip: ['stale-kubelet-state'] }, problems).actions;
    const before = await host.holding(ours);
    await cleanUp({ cluster, run: { id: 'r' }, shell: async () => host } as any, hostSpec(), action.step.leftovers);
    expect([before.length > 0, await host.holding(ours)]).toEqual([true, before]);
  });

  it.each([
    ['an abandoned host', () => nodeFiles(ours), /kubelet service/],
    ['an admin kubeconfig', () => ({ [rootConfig]: kubeconfig(ours, login(ours, 'admin')) }), /admin.*no backup/],
    ['an earlier backup', () => nodeFiles(ours, '/var/lib/nodejoin/backup/2025-b/files'), /earlier backup/],
  ])('cleaning plans for %s, and leaves no credential', async (_, files, item) => {
    const host = await newHost(files());
    const cluster = { ...clusterSnapshot(), caCertificate: ours.ca };
    const judge = async () => judgeLeftovers(candidate('host-d', await leftoverFacts(host)), cluster).problems;
    const action = firstAction(await judge());
    expect(action.items.join()).toMatch(item);
    const session = { cluster, run: { id: 'r' }, shell: async () => host } as any;
    await applyAction(session, candidate('host-d'), action, () => {});
    expect(await host.holding(ours)).toEqual([]);
    expect(await judge()).toEqual([]);
  });
});
