// Turning hosts into a cluster.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { criSocket, hostsBlock, joinConfiguration, runtimeSettings } from '../kk/node-files.js';
import { calicoManifest } from './calico.js';
import { addressOf, CONTROL_PLANE, NODES, PROFILES, readState, REGISTRY, STATE_DIR, WORKERS } from './layout.js';
import { kubectl, kubectlJson, labFile, runScript, say, sh, waitFor, writeOn } from './run.js';

const KUBEADM_CONFIG = '/etc/kubernetes/kubeadm-config.yaml';
const API_ADDRESS = addressOf(CONTROL_PLANE);

function manifest(state, name) {
  const profile = PROFILES[state.profile];
  const values = {
    REGISTRY,
    KUBERNETES: profile.kubernetes,
    KUBEADM_API: profile.kubeadmApi,
    CRI_SOCKET: criSocket(profile.runtime),
    FLANNEL_NAMESPACE: profile.flannelNamespace,
  };
  return labFile(`manifests/${name}.yaml`).replace(/\$([A-Z_]+)/g, (_, key) => values[key]);
}

function blockFor(hosts) {
  return hostsBlock(
    hosts.map((name) => ({ name, internalAddress: addressOf(name) })),
    API_ADDRESS,
  );
}

export async function layOut(host) {
  await runScript(host, 'kk/steps/prepare-os.sh', host, blockFor([...new Set([...NODES, host])]));
  await runScript(host, 'kk/steps/install-kubelet.sh', host, addressOf(host));
}

async function initControlPlane(state) {
  const isPod = state.etcd === 'pod';
  await Promise.all([
    layOut(CONTROL_PLANE),
    isPod || runScript(CONTROL_PLANE, 'guest/etcd.sh', CONTROL_PLANE, API_ADDRESS),
  ]);
  const settings = manifest(state, 'kubeadm');
  const withPod = settings.replace(/^etcd:\n( .*\n)+/m, 'etcd: { local: { imageTag: v3.4.13 } }\n');
  await writeOn(CONTROL_PLANE, KUBEADM_CONFIG, isPod ? withPod : settings);
  await runScript(CONTROL_PLANE, 'guest/control-plane.sh', KUBEADM_CONFIG);
  const kubeconfig = await sh(CONTROL_PLANE, 'cat /etc/kubernetes/admin.conf');
  await writeOn('bastion', '/root/.kube/config', kubeconfig.replace('lb.kubesphere.local', API_ADDRESS));
}

async function kubeadmJoin(state, host) {
  const token = (await sh(CONTROL_PLANE, 'kubeadm token create --ttl 15m')).trim();
  await writeOn(host, KUBEADM_CONFIG, joinConfiguration({ ...PROFILES[state.profile], token }));
  await sh(host, `kubeadm join --config ${KUBEADM_CONFIG}`);
  await sh(CONTROL_PLANE, 'kubeadm token delete "$1"', { args: [token] });
  await kubectl('label', '--overwrite', 'node', host, 'node-role.kubernetes.io/worker=');
}

export async function createCluster(state) {
  await Promise.all([initControlPlane(state), ...WORKERS.map(layOut)]);
  say('the control plane answers');
  const network = state.calico ? calicoManifest(state) : manifest(state, 'flannel');
  const addons = [network, manifest(state, 'dns'), manifest(state, 'jenkins')].join('---\n');
  await Promise.all([
    sh('bastion', 'kubectl apply --validate=false -f -', { input: addons }),
    ...WORKERS.map((host) => kubeadmJoin(state, host)),
  ]);
  say('the workers have joined');
  await awaitHealthy(NODES);
  // A kubelet may make its Lease seconds after it is Ready, which a test that compares before and after would see.
  await waitFor(() => kubectl('get', 'leases', '-n', 'kube-node-lease', ...NODES), { what: "the kubelets' Leases" });
}

/** Installs whatever a spare lacks for a plain join. */
export async function equip(state, host) {
  const { runtime, pause } = PROFILES[state.profile];
  if (host === 'host-f') {
    const authority = readFileSync(join(STATE_DIR, 'secrets/ca.crt'), 'utf8');
    for (const [path, text] of Object.entries(runtimeSettings({ runtime, registry: REGISTRY, pause, authority }))) {
      await writeOn(host, path, text);
    }
    await runScript(host, 'kk/steps/install-runtime.sh', runtime, '/usr/bin');
  }
  await Promise.all([layOut(host), runScript(host, 'kk/steps/install-packages.sh')]);
}

/** The kk config is left alone. */
export async function joinHost(state, host) {
  await equip(state, host);
  await kubeadmJoin(state, host);
  if (state.haproxy) await useHaproxy(host);
  await awaitHealthy([host]);
}

export async function useHaproxy(host) {
  await runScript(host, 'kk/steps/install-haproxy.sh', REGISTRY, CONTROL_PLANE, API_ADDRESS);
  await waitFor(() => sh(host, 'curl -fsSk -m 2 https://127.0.0.1:6443/healthz'), { what: `haproxy on ${host}` });
  await runScript(host, 'kk/steps/point-endpoint.sh', '127.0.0.1');
}

export async function dropHaproxy(host) {
  await runScript(host, 'kk/steps/point-endpoint.sh', API_ADDRESS);
  await sh(host, 'rm -rf /etc/kubernetes/manifests/haproxy.yaml /etc/kubekey/haproxy');
}

export const isReady = (object) =>
  !object.metadata.deletionTimestamp &&
  (object.status.conditions ?? []).some(({ type, status }) => type === 'Ready' && status === 'True');

const systemApps = () => [readState().calico ? 'calico-node' : 'flannel', 'kube-proxy', 'nodelocaldns'];

/** Asks a node's own DNS cache for Jenkins, and then Jenkins for a page. */
const REACH_JENKINS = `
  name=ks-jenkins.kubesphere-devops-system.svc.cluster.local
  address=$(timeout 1 /opt/lab/kit/busybox nslookup -type=a $name 169.254.25.10 | awk '/^Address: 10\\./ { print $2 }')
  curl -fsS -m 2 "http://\${address:?cluster DNS does not answer}/"`;

/** Returns when these nodes and their system pods are Ready, and cluster DNS answers on each. */
export async function awaitHealthy(hosts, timeoutMs = 240_000) {
  const check = async () => {
    await Promise.all(hosts.map((host) => sh(host, REACH_JENKINS)));
    const { items } = await kubectlJson('get', 'nodes,pods', '--all-namespaces');
    const ready = items.filter(isReady);
    const apps = (host) =>
      ready.filter(({ spec }) => !host || spec.nodeName === host).map(({ metadata }) => metadata.labels?.['k8s-app']);
    return (
      apps().filter((app) => app === 'kube-dns').length === 2 &&
      hosts.every(
        (host) =>
          ready.some(({ kind, metadata }) => kind === 'Node' && metadata.name === host) &&
          systemApps().every((app) => apps(host).includes(app)),
      )
    );
  };
  await waitFor(check, { timeoutMs, intervalMs: 500, what: `${hosts.join(', ')} to be healthy` });
}
