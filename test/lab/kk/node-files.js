// The files that make a node look as KubeKey leaves it, as maps from path to text.

const ENDPOINT = 'lb.kubesphere.local';

/** The cgroupfs driver and the last two containerd settings are what a nested host needs. */
export function runtimeSettings({ runtime, registry, pause, authority }) {
  const trust = { [`/etc/docker/certs.d/${registry}/ca.crt`]: authority };
  if (runtime === 'docker') {
    const settings = {
      'log-opts': { 'max-size': '5m', 'max-file': '3' },
      'exec-opts': ['native.cgroupdriver=cgroupfs'],
    };
    return { ...trust, '/etc/docker/daemon.json': `${JSON.stringify(settings, null, 2)}\n` };
  }
  const cri = 'plugins."io.containerd.grpc.v1.cri"';
  return {
    [`/etc/containerd/certs.d/${registry}/ca.crt`]: authority,
    '/etc/containerd/config.toml': `version = 2
root = "/var/lib/containerd"
state = "/run/containerd"

[plugins]
  [${cri}]
    sandbox_image = "${registry}/kubesphere/pause:${pause}"
    restrict_oom_score_adj = true
    disable_hugetlb_controller = true
    [${cri}.cni]
      bin_dir = "/opt/cni/bin"
      conf_dir = "/etc/cni/net.d"
      max_conf_num = 1
    [${cri}.containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      [${cri}.containerd.runtimes.runc.options]
        SystemdCgroup = false
    [${cri}.registry]
      config_path = "/etc/containerd/certs.d"
`,
  };
}

/** The lines between KubeKey's markers in /etc/hosts. */
export function hostsBlock(hosts, endpointAddress) {
  const lines = hosts.map(({ name, internalAddress }) => `${internalAddress}  ${name}.cluster.local ${name}`);
  return [...lines, ...(endpointAddress ? [`${endpointAddress}  ${ENDPOINT}`] : [])].join('\n');
}

export function joinConfiguration({ kubernetes, runtime, token }) {
  const minor = Number(kubernetes.split('.')[1]);
  return `apiVersion: kubeadm.k8s.io/${minor < 22 ? 'v1beta2' : 'v1beta3'}
kind: JoinConfiguration
discovery:
  bootstrapToken:
    apiServerEndpoint: ${ENDPOINT}:6443
    token: "${token}"
    unsafeSkipCAVerification: true
  tlsBootstrapToken: "${token}"
nodeRegistration:
  criSocket: ${criSocket(runtime)}
  kubeletExtraArgs:
    cgroup-driver: cgroupfs
`;
}

export const criSocket = (runtime) =>
  runtime === 'docker' ? '/var/run/dockershim.sock' : 'unix:///run/containerd/containerd.sock';
