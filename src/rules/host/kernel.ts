import { profileOf } from '../../cni/profiles.js';
import { known, need } from '../../model/fact.js';
import type { HostContext } from '../../model/plan.js';
import { listOf } from '../../util/text.js';
import { atLeast } from '../../util/versions.js';
import { bothSides, errorUnlessShared, type Rules } from '../rule.js';
import { nodeLink } from './node-link.js';

function kernelFloor({ cluster: { cni } }: HostContext, own: string): { kernel: string; by: string } {
  const kernel = profileOf(cni).kernelFloor?.(cni.version ?? '', own);
  return kernel ? { kernel, by: profileOf(cni).title } : { kernel: '3.10', by: 'Kubernetes' };
}

function cgroupObstacle({ cluster, reference }: HostContext, version: 1 | 2): string | undefined {
  const failsOnV1 = cluster.kubelet.failCgroupV1 ?? atLeast(cluster.version, '1.35');
  if (version === 1) return failsOnV1 ? `the kubelet ${cluster.version}, with failCgroupV1,` : undefined;
  const runtime = reference.node.runtime;
  if (!atLeast(runtime.version, runtime.name === 'docker' ? '20.10' : '1.4'))
    return `${runtime.name} ${runtime.version}`;
  return atLeast(cluster.version, '1.19') ? undefined : `Kubernetes ${cluster.version}`;
}

const orDirectEngine = (step: string): string => `${step}, or use --engine kubeadm, which waives that check.`;

export const kernelRules: Rules = {
  'kernel-too-old'(context) {
    const { kernel } = need(context.host.facts.system);
    const floor = kernelFloor(context, kernel);
    const { version, nodes } = context.cluster;
    const evidence = bothSides(context, kernel, context.reference.node.kernel);
    const isOldForKubeadm = atLeast(version, '1.32') && !atLeast(kernel, '4.19');
    // From 1.34 kubeadm only warns.
    if (isOldForKubeadm && context.engine.verifiesSystem && !atLeast(version, '1.34')) {
      return {
        summary: `kubeadm ${version} refuses a kernel before 4.19.`,
        evidence,
        remedy: orDirectEngine('Boot a newer one'),
      };
    }
    if (!atLeast(kernel, floor.kernel)) {
      return {
        severity: errorUnlessShared(nodes.some((node) => node.ready && atLeast(kernel, node.kernel))),
        summary: `${floor.by} needs kernel ${floor.kernel} or later.`,
        evidence,
      };
    }
    if (!isOldForKubeadm) return undefined;
    return { severity: 'warning', summary: `Kubernetes ${version} is not tested on a kernel this old.`, evidence };
  },

  'kernel-kmem-leak'(context) {
    const { kernel } = need(context.host.facts.system);
    if (!kernel.startsWith('3.10.')) return undefined;
    if (/cgroup\.memory=\S*nokmem/.test(need(context.host.facts.kernel).commandLine)) return undefined;
    return {
      summary:
        'This 3.10 kernel leaks memory cgroups; after many containers, new pods fail with "cannot allocate memory".',
      evidence: bothSides(context, `${kernel} without cgroup.memory=nokmem`, context.reference.node.kernel),
    };
  },

  'kernel-modules-missing'(context) {
    const { proxyMode, cni, dns } = context.cluster;
    const used = [
      'overlay',
      ...cni.transports.map(({ kind }) => kind),
      ...(proxyMode === 'ipvs' ? ['ip_vs'] : []),
      ...(proxyMode === 'ipvs' || dns.nodeLocal ? ['dummy'] : []),
    ];
    const here = need(context.host.facts.kernel).modules;
    const needed = need(context.reference.facts.kernel).modules?.filter((name) => used.includes(name)) ?? [];
    const missing = needed.filter((name) => !here?.includes(name));
    if (missing.length === 0) return undefined;
    const { kernel } = need(context.host.facts.system);
    return {
      // With no index at all, this may be a container whose modules are loaded from outside.
      severity: here ? 'error' : 'warning',
      summary: `The kernel's ${listOf(missing)} ${missing.length > 1 ? 'modules are' : 'module is'} not installed.`,
      evidence: bothSides(context, `${here ? 'not in' : 'no'} /lib/modules/${kernel}`, `has ${listOf(missing)}`),
    };
  },

  'cgroup-version'(context) {
    const here = need(context.host.facts.system).cgroupVersion;
    const peers = known(context.reference.facts.system)?.cgroupVersion;
    const obstacle = cgroupObstacle(context, here);
    const { cluster, engine } = context;
    if (here === 1 && !obstacle && engine.verifiesSystem && atLeast(cluster.version, '1.35')) {
      return {
        summary: `kubeadm ${cluster.version} refuses cgroup v1, even though the cluster's kubelets allow it.`,
        evidence: bothSides(context, 'cgroup v1', peers && `cgroup v${peers}`),
        remedy: orDirectEngine('Boot with systemd.unified_cgroup_hierarchy=1'),
      };
    }
    if (here === peers || (!obstacle && !peers)) return undefined;
    return {
      severity: obstacle ? 'error' : 'info',
      summary: obstacle
        ? `The host runs cgroup v${here}, which ${obstacle} does not support.`
        : `The host runs cgroup v${here}, unlike its peers; older Java runtimes see their limits only under v1.`,
      evidence: bothSides(context, `cgroup v${here}`, peers && `cgroup v${peers}`),
      remedy: `To match, boot with systemd.unified_cgroup_hierarchy=${here === 2 ? 0 : 1}.`,
    };
  },

  'cgroup-controllers-missing'(context) {
    const { controllers, commandLine } = need(context.host.facts.kernel);
    const peers = need(context.reference.facts.kernel).controllers;
    const missing = ['cpu', 'cpuset', 'memory', 'pids'].filter(
      (name) => !controllers.includes(name) && peers.includes(name),
    );
    if (missing.length === 0) return undefined;
    return {
      summary: `The kubelet needs the ${listOf(missing)} cgroup, which this kernel has turned off.`,
      evidence: `${bothSides(context, controllers.join(' '), peers.join(' '))}; booted with: ${commandLine}`,
      remedy: `Boot with cgroup_enable=${missing.join(',')} and without cgroup_disable.`,
    };
  },

  'checksum-offload'(context) {
    const { host, reference, cluster } = context;
    if (!cluster.cni.transports.some(({ kind }) => kind === 'vxlan')) return undefined;
    const { kernel } = need(host.facts.system);
    const driver = need(host.facts.kernel).drivers[
      nodeLink(need(host.facts.network), host.spec.internalAddress)?.name ?? ''
    ];
    const peersDrivers = Object.values(need(reference.facts.kernel).drivers);
    const byDriver = driver === 'vmxnet3' && !peersDrivers.includes(driver);
    const byKernel = kernel.startsWith('3.10.') && !reference.node.kernel.startsWith('3.10.');
    if (!byDriver && !byKernel) return undefined;
    return {
      summary: `${byDriver ? 'The vmxnet3 driver' : 'A 3.10 kernel'} can send VXLAN packets with bad checksums, which stalls DNS.`,
      evidence: bothSides(
        context,
        `${kernel} ${driver ?? ''}`.trim(),
        [reference.node.kernel, ...peersDrivers].join(' '),
      ),
    };
  },

  'ipset-incompatible'(context) {
    const { cni, nodes, proxyMode, version } = context.cluster;
    const { title, unreadableSets } = profileOf(cni);
    const sets = cni.version && unreadableSets?.(cni.version, proxyMode === 'ipvs' ? version : undefined);
    if (!sets) return undefined;
    const { kernel } = need(context.host.facts.system);
    const hasThem = (release: string): boolean => atLeast(release, sets.fromKernel);
    if (!hasThem(kernel) || nodes.some((node) => node.ready && hasThem(node.kernel))) return undefined;
    return {
      severity: sets.madeByProxy ? 'error' : 'warning',
      summary: sets.madeByProxy
        ? `${title} ${cni.version} stops at the IP sets that kube-proxy ${version} makes on this newer kernel.`
        : `${title} ${cni.version}'s own ipset may be unable to read the sets of this newer kernel.`,
      evidence: bothSides(context, kernel, context.reference.node.kernel),
    };
  },
};
