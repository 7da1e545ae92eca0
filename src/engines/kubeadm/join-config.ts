import { X509Certificate } from 'node:crypto';
import { stringify } from 'yaml';
import type { Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import type { Session } from '../../model/session.js';
import { hostPort } from '../../util/ip.js';
import { sha256Hex } from '../../util/sha256.js';
import { atLeast } from '../../util/versions.js';
import { criSocketAnnotation } from '../finish-kubeadm.js';
import type { Blueprint } from './blueprint.js';
import { nodeIpOf, personalFlags, personalised } from './kubelet-files.js';
import { runtimeStepFor } from './runtime.js';

// kubeadm works these out for each host.
const generatedFlags = ['container-runtime', 'container-runtime-endpoint', 'hostname-override', 'resolv-conf'];

/** The pins of the cluster's CAs, of which there are two while one is being replaced. */
export function caHashes(pem: string): string[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((certificate) => {
    const key = new X509Certificate(certificate).publicKey.export({ type: 'spki', format: 'der' });
    return `sha256:${sha256Hex(key)}`;
  });
}

function criSocketOf({ facts, reference }: Joiner, blueprint: Blueprint): string {
  const { runtime, annotations, kubeletVersion } = reference.node;
  if (runtime.name === 'containerd') {
    return `unix://${known(facts.runtime)?.containerd?.socket ?? '/run/containerd/containerd.sock'}`;
  }
  return (
    annotations[criSocketAnnotation] ??
    blueprint.kubeletFlags['container-runtime-endpoint'] ??
    (atLeast(kubeletVersion, '1.24') ? 'unix:///var/run/cri-dockerd.sock' : '/var/run/dockershim.sock')
  );
}

export function joinConfiguration(
  { cluster, playbook }: Pick<Session, 'cluster' | 'playbook'>,
  joiner: Joiner,
  blueprint: Blueprint,
  token: string,
): string {
  const inherited = Object.entries(blueprint.kubeletFlags)
    .filter(([name]) => ![...generatedFlags, ...personalFlags].includes(name))
    .map(([name, value]): [string, string] => [name, personalised(value, joiner)]);
  const flags: Record<string, string> = { ...Object.fromEntries(inherited), 'node-ip': nodeIpOf(joiner.spec) };
  const step = runtimeStepFor(joiner, cluster, playbook.pin);
  const driver = (step && known(joiner.facts.runtime)?.[step.name]?.cgroupDriver) ?? step?.cgroupDriver;
  if (driver && (flags['cgroup-driver'] || driver !== cluster.kubelet.cgroupDriver)) flags['cgroup-driver'] = driver;

  const version = joiner.reference.node.kubeletVersion;
  const api = atLeast(version, '1.31') ? 'v1beta4' : atLeast(version, '1.22') ? 'v1beta3' : 'v1beta2';
  const configuration = {
    apiVersion: `kubeadm.k8s.io/${api}`,
    kind: 'JoinConfiguration',
    discovery: {
      bootstrapToken: {
        apiServerEndpoint: hostPort(cluster.endpoint.host, cluster.endpoint.port),
        token,
        caCertHashes: caHashes(cluster.caCertificate),
      },
    },
    nodeRegistration: {
      name: joiner.spec.name,
      criSocket: criSocketOf(joiner, blueprint),
      kubeletExtraArgs: api === 'v1beta4' ? Object.entries(flags).map(([name, value]) => ({ name, value })) : flags,
    },
  };
  return stringify(configuration, { version: '1.1' });
}
