import type { ClusterNode, ClusterSnapshot, Cni } from '../../../src/model/cluster.js';
import type { HostSpec } from '../../../src/model/hosts.js';
import type { KubeKeyConfig } from '../../../src/model/kubekey.js';
import type { Candidate, EngineTraits } from '../../../src/model/plan.js';
import type { Playbook } from '../../../src/model/settings.js';
import * as build from '../../support/facts.js';

/** How a situation differs from a healthy host beside a healthy cluster. */
export interface Scenario {
  host?: build.FactOverrides;
  spec?: Partial<HostSpec>;
  peer?: build.FactOverrides;
  /** Laid over every Node. */
  nodes?: Partial<ClusterNode>;
  controlPlane?: build.FactOverrides;
  cluster?: Partial<ClusterSnapshot>;
  cni?: Partial<Cni>;
  engine?: Partial<EngineTraits>;
  playbook?: Partial<Playbook>;
  config?: KubeKeyConfig;
  others?: Candidate[];
}

export const directEngine: Partial<EngineTraits> = {
  label: 'the kubeadm engine',
  stopsFirewall: false,
  disablesSelinux: false,
  preparesOs: false,
  usesConfig: false,
  verifiesSystem: false,
  iptablesBackend: undefined,
  installsRuntime: undefined,
  adaptsCgroupDriver: false,
};

const today = Date.UTC(2030, 0, 1);

export const certificate = (name: string, daysLeft: number) => ({
  file: `/etc/kubernetes/pki/${name}.crt`,
  notAfter: today + daysLeft * 86_400_000,
  fingerprint: name,
});

export const healthyControlPlane = {
  readAt: today,
  certificates: [certificate('ca', 3000), certificate('apiserver', 200)],
  controllerManager: { running: true, controllers: ['*', 'bootstrapsigner', 'tokencleaner'] },
};

export function configOf(settings: Partial<KubeKeyConfig['settings']> = {}, names = ['host-a', 'host-b', 'host-c']) {
  const hosts = names.map((name, line) => ({ name, internalAddress: build.addressFor(name), line }));
  return { path: 'config.yaml', format: 'v1alpha2', hosts, settings: { ntpServers: [], ...settings } } as KubeKeyConfig;
}

/** A filter table as iptables-save prints it. */
export function filterTable(lines: string[], backend: 'legacy' | 'nft' = 'legacy', forwardPolicy = 'ACCEPT') {
  const head = ['*filter', ':INPUT ACCEPT [0:0]', `:FORWARD ${forwardPolicy} [0:0]`, ':OUTPUT ACCEPT [0:0]'];
  return { backend, family: 4 as const, command: 'iptables', text: [...head, ...lines, 'COMMIT', ''].join('\n') };
}

/** A Docker cluster, with these fields on the host's Docker and on the peers'. */
export const onDocker = (version, own, peers) => ({
  nodes: { runtime: { name: 'docker', version } },
  host: { runtime: { docker: build.docker({ version, ...own }) } },
  peer: { runtime: { docker: build.docker({ version, ...peers }) } },
});

export function contextOf(scenario: Scenario) {
  const host = build.candidate('host-d', scenario.host, { spec: build.hostSpec('host-d', scenario.spec) });
  const nodes = ['host-a', 'host-b', 'host-c'].map((name) => build.clusterNode(name, scenario.nodes));
  const cni = { ...build.clusterSnapshot().cni, ...scenario.cni };
  return build.hostContext({
    host,
    batch: [host, ...(scenario.others ?? [])],
    reference: build.peer('host-b', scenario.peer, scenario.nodes),
    controlPlane: build.peer('host-a', { controlPlane: healthyControlPlane, ...scenario.controlPlane }, scenario.nodes),
    cluster: build.clusterSnapshot({ nodes, cni, ...scenario.cluster }),
    engine: build.engineTraits(scenario.engine),
    playbook: build.playbook(scenario.playbook),
    config: scenario.config,
  });
}
