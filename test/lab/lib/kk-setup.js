// The bastion's kk, its cache and its config.
import { readFileSync } from 'node:fs';
import { isMap, isScalar, parseAllDocuments, visit } from 'yaml';
import { cacheFiles } from '../kk/cache.js';
import { RELEASES } from '../kk/releases.js';
import {
  ARCH,
  CONTROL_PLANE,
  LabError,
  NODES,
  PROFILES,
  REGISTRY,
  WORKERS,
  WORK_DIR,
  addressOf,
  configFile,
} from './layout.js';
import { runScript, sh, writeOn } from './run.js';

const list = (names, indent) => names.map((name) => `${' '.repeat(indent)}- ${name}`).join('\n');

function clusterConfig({ kk, profile, haproxy, calico }) {
  const { kubernetes, runtime } = PROFILES[profile];
  const old = kk === '1.1';
  const entry = (name) =>
    `{name: ${name}, address: ${addressOf(name)}, internalAddress: ${addressOf(name)}, user: root, ` +
    `privateKeyPath: "~/.ssh/id_rsa"${ARCH === 'amd64' ? '' : `, arch: ${ARCH}`}}`;
  return `apiVersion: kubekey.kubesphere.io/${old ? 'v1alpha1' : 'v1alpha2'}
kind: Cluster
metadata:
  name: sample
spec:
  hosts:
${list(NODES.map(entry), 2)}
  roleGroups:
    etcd:
    - ${CONTROL_PLANE}
    ${old ? 'master' : 'control-plane'}:
    - ${CONTROL_PLANE}
    worker:
${list(WORKERS, 4)}
  controlPlaneEndpoint:
    ${haproxy ? '' : '# '}internalLoadbalancer: haproxy
    domain: lb.kubesphere.local
    address: ""
    port: 6443
  kubernetes:
    version: v${kubernetes}
    clusterName: cluster.local
    proxyMode: iptables${old ? '' : `\n    containerManager: ${runtime}\n  etcd:\n    type: kubekey`}
  network:
    plugin: ${calico ? 'calico' : 'flannel'}
    kubePodsCIDR: 10.233.64.0/18
    kubeServiceCIDR: 10.233.0.0/18
  registry:
    privateRegistry: ${REGISTRY}
    registryMirrors: []
    insecureRegistries: []
  addons: []
`;
}

function inventory() {
  const entry = (name) => `    ${name}:
      connector:
        type: ssh
        host: ${addressOf(name)}
        port: 22
        user: root
        private_key: /root/.ssh/id_rsa
      internal_ipv4: ${addressOf(name)}`;
  return `apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
metadata:
  name: default
spec:
  hosts:
${NODES.map(entry).join('\n')}
  groups:
    k8s_cluster:
      groups:
        - kube_control_plane
        - kube_worker
    kube_control_plane:
      hosts:
        - ${CONTROL_PLANE}
    kube_worker:
      hosts:
${list(WORKERS, 8)}
    etcd:
      hosts:
        - ${CONTROL_PLANE}
`;
}

function settings({ profile, haproxy, calico }) {
  const { kubernetes, runtime, pause } = PROFILES[profile];
  return `apiVersion: kubekey.kubesphere.io/v1
kind: Config
spec:
  download:
    fetch: false
  etcd:
    etcd_version: v3.4.16
  cluster_require:
    etcd_min_versions: {v${kubernetes}: v3.4.16}
  kubernetes:
    kube_version: v${kubernetes}
    sandbox_image:
      registry: ${REGISTRY}
      repository: kubesphere/pause
      tag: "${pause}"
    control_plane_endpoint:
      type: ${haproxy ? 'haproxy' : 'local'}
  image_registry:
    auth:
      registry: ${REGISTRY}
  cri:
    container_manager: ${runtime}
    cgroup_driver: cgroupfs
    ${runtime === 'docker' ? 'docker_version: 20.10.24' : 'containerd_version: v1.6.20'}
    containerd:
      config:
        plugins:
          io.containerd.grpc.v1.cri: {restrict_oom_score_adj: true, disable_hugetlb_controller: true}
  cni:
    type: ${calico ? 'calico' : 'flannel'}
  native:
    timezone: UTC
    ntp:
      servers:
        - time.lab.test
`;
}

/** Installs kk, real or stand-in, and writes its config afresh with the three original nodes. */
export async function installKk(state) {
  if (!RELEASES[state.kk]) throw new LabError(`No kk ${state.kk}. There are ${Object.keys(RELEASES).join(', ')}.`);
  await sh(
    'bastion',
    `
    rm -rf kk config-sample.yaml inventory.yaml config.yaml /run/kk-stand-in
    find kubekey -lname '/opt/lab/*' -delete`,
  );
  if (state.kk === '4') await writeOn('bastion', `${WORK_DIR}/config.yaml`, settings(state));
  await writeOn('bastion', configFile(state), state.kk === '4' ? inventory() : clusterConfig(state));

  const standIn = `#!/bin/sh\n# A stand-in for KubeKey.\nexec node /opt/nodejoin/test/lab/kk/main.js ${state.kk} "$0" "$@"\n`;
  await sh('bastion', 'cat >kk; chmod 755 kk', { input: state.realKk ? readFileSync(state.realKk) : standIn });
  if (state.realKk) {
    const { kubernetes } = PROFILES[state.profile];
    return runScript(
      'bastion',
      'guest/real-kk-cache.sh',
      '/opt/lab/kit',
      `${WORK_DIR}/kubekey`,
      state.kk,
      kubernetes,
      ARCH,
    );
  }
  // The stand-in copies from /opt/lab/kit; its cache has only to be laid out as kk's is.
  await sh(
    'bastion',
    `
    for file; do
      source=/opt/lab/kit/bin/\${file##*/}
      [[ -e $source ]] || source=/opt/lab/kit/busybox
      mkdir -p "\${file%/*}"
      ln -sf "$source" "$file"
    done`,
    { args: cacheFiles(state.kk, PROFILES[state.profile], ARCH).map((path) => `kubekey/${path}`) },
  );
}

/** Switches the balancer in the config, and leaves the rest of it alone. */
export function configureHaproxy(state) {
  const script =
    state.kk === '4'
      ? `sed -i -E 's/type: (local|haproxy)$/type: ${state.haproxy ? 'haproxy' : 'local'}/' config.yaml`
      : `sed -i -E 's/(# )?internalLoadbalancer:/${state.haproxy ? '' : '# '}internalLoadbalancer:/' config-sample.yaml`;
  return sh('bastion', script);
}

/** The config without the whole lines that hold these hosts' entries and group memberships. */
function withoutHosts(text, hosts) {
  const named = (node) => isScalar(node) && hosts.includes(node.value);
  const spans = [];
  for (const document of parseAllDocuments(text)) {
    visit(document, {
      Seq(_, { items, flow }) {
        if (flow) return;
        const entries = items.filter((item) => named(isMap(item) ? item.get('name', true) : item));
        spans.push(...entries.map(({ range }) => [range[0], range[1]]));
      },
      Pair(_, { key, value }) {
        if (named(key)) spans.push([key.range[0], (value ?? key).range[1]]);
      },
    });
  }
  return spans
    .sort(([a], [b]) => b - a)
    .reduce((rest, [start, end]) => {
      const after = rest.indexOf('\n', end - 1) + 1 || rest.length;
      return rest.slice(0, rest.lastIndexOf('\n', start) + 1) + rest.slice(after);
    }, text);
}

export async function removeFromConfig(state, hosts) {
  const before = await sh('bastion', 'cat "$1" 2>/dev/null || true', { args: [configFile(state)] });
  const after = withoutHosts(before, hosts);
  if (after !== before) await writeOn('bastion', configFile(state), after);
}
