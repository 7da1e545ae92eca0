import { clusterSnapshot, gibibyte } from '../../support/facts.js';
import type { Cases } from './host-cases.js';
import { directEngine as engine, onDocker } from './scenario.js';

const { kubelet } = clusterSnapshot();
const disk = (free, total, more = {}) => ({
  disks: [
    {
      path: '/var/lib/kubelet',
      mount: '/',
      totalBytes: total * gibibyte,
      freeBytes: free * gibibyte,
      totalInodes: 0,
      freeInodes: 0,
      ...more,
    },
  ],
});
const oldKernel = { system: { kernel: '3.10.0-957.el7.x86_64' } };
const kernel = (release) => ({ system: { kernel: release } });
const onV1 = { host: { system: { cgroupVersion: 1 as const } }, peer: { system: { cgroupVersion: 1 as const } } };
const allowsV1 = { version: 'v1.35.0', kubelet: { ...kubelet, failCgroupV1: false } };
const fullContainerdDisk = (imageStore) => {
  const { host, peer, nodes } = onDocker('29.0.1', { imageStore }, {});
  const [roomy, full] = [disk(80, 100).disks[0], disk(1, 100, { path: '/var/lib/containerd', mount: '/var' }).disks[0]];
  return { nodes, host: { ...host, disks: [roomy, roomy, full] }, peer: { ...peer, disks: [roomy, roomy, roomy] } };
};

// prettier-ignore
export const kernelAndCapacityCases: Cases = {
  'kernel-too-old': [
    ['3.10 under 1.32', 'error', { host: oldKernel, cluster: { version: 'v1.32.0' } }],
    ['kubeadm refuses it even beside its like', 'error', { host: oldKernel, nodes: oldKernel.system, cluster: { version: 'v1.32.0' } }],
    ['the direct engine waives that', 'warning', { host: oldKernel, cluster: { version: 'v1.32.0' }, engine }],
    ['3.10 under 1.34', 'warning', { host: oldKernel, cluster: { version: 'v1.34.0' } }],
    ['5.4 under Cilium 1.19', 'error', { host: kernel('5.4.0-216-generic'), cni: { name: 'cilium', version: '1.19.1' } }],
    ['that, like the peers', 'warning', { host: kernel('5.4.0'), nodes: { kernel: '5.4.0' }, cni: { name: 'cilium', version: '1.19.1' } }],
    ['5.4 under Cilium 1.17', 'quiet', { host: kernel('5.4.0-216-generic'), cni: { name: 'cilium', version: '1.17.4' } }],
    ['3.10 under 1.31', 'quiet', { host: oldKernel }],
  ],
  'kernel-kmem-leak': [
    ['3.10', 'warning', { host: oldKernel }],
    ['nokmem', 'quiet', { host: { ...oldKernel, kernel: { commandLine: 'ro cgroup.memory=nokmem' } } }],
  ],
  'kernel-modules-missing': [
    ['no vxlan', 'error', { host: { kernel: { modules: ['overlay', 'dummy'] } } }],
    ['no index', 'warning', { host: { kernel: { modules: null } } }],
    ['none that is used', 'quiet', { host: { kernel: { modules: ['overlay', 'dummy', 'vxlan'] } } }],
  ],
  'cgroup-version': [
    ['v2 under Docker 19', 'error', { peer: { system: { cgroupVersion: 1 } }, nodes: { runtime: { name: 'docker', version: '19.3.8' } } }],
    ['v1 under 1.35', 'error', { host: { system: { cgroupVersion: 1 } }, cluster: { version: 'v1.35.0' } }],
    ['the kubelet allows it, and kubeadm does not', 'error', { ...onV1, cluster: allowsV1 }],
    ['the direct engine waives that', 'quiet', { ...onV1, cluster: allowsV1, engine }],
    ['failCgroupV1 before 1.35', 'error', { host: onV1.host, cluster: { kubelet: { ...kubelet, failCgroupV1: true } } }],
    ['merely different', 'info', { host: { system: { cgroupVersion: 1 } } }],
    ['like the peers', 'quiet', { host: { system: { cgroupVersion: 1 } }, peer: { system: { cgroupVersion: 1 } } }],
  ],
  'cgroup-controllers-missing': [
    ['no memory', 'error', { host: { kernel: { controllers: ['cpu', 'cpuset', 'pids'] } } }],
    ['no hugetlb', 'quiet', { host: { kernel: { controllers: ['cpu', 'cpuset', 'pids', 'memory'] } } }],
  ],
  'checksum-offload': [
    ['vmxnet3', 'warning', { host: { kernel: { drivers: { eth0: 'vmxnet3' } } } }],
    ['like the peers', 'quiet', { host: { kernel: { drivers: { eth0: 'vmxnet3' } } }, peer: { kernel: { drivers: { ens192: 'vmxnet3' } } } }],
  ],
  'ipset-incompatible': [
    ['first new kernel', 'warning', { cni: { name: 'calico', version: '3.16.3' }, nodes: oldKernel.system }],
    ['Calico 3.26 and IPVS on 6.8', 'error', { host: kernel('6.8.0'), cni: { name: 'calico', version: '3.26.1' }, cluster: { proxyMode: 'ipvs' } }],
    ['Calico 3.27.4 and IPVS on 6.8', 'quiet', { host: kernel('6.8.0'), cni: { name: 'calico', version: '3.27.4' }, cluster: { proxyMode: 'ipvs' } }],
    ['new Calico', 'quiet', { cni: { name: 'calico', version: '3.26.1' }, nodes: oldKernel.system }],
  ],
  'cpu-low': [
    ['one', 'warning', { host: { system: { cpus: 1 } } }],
    ['two', 'quiet', { host: { system: { cpus: 2 } } }],
  ],
  'memory-low': [
    ['half a GiB', 'error', { host: { system: { memoryBytes: gibibyte / 2 } } }],
    ['one', 'warning', { host: { system: { memoryBytes: gibibyte } } }],
    ['sold as two', 'quiet', { host: { system: { memoryBytes: 1.8 * gibibyte } } }],
  ],
  'disk-low': [
    ['under the default limit', 'error', { host: disk(9, 100) }],
    ['the cluster sets no disk limit', 'quiet', { host: disk(9, 100), cluster: { kubelet: { ...kubelet, evictionHard: { 'memory.available': '5%' } } } }],
    ['under an absolute limit', 'error', { host: disk(19, 100), cluster: { kubelet: { ...kubelet, evictionHard: { 'nodefs.available': '20Gi' } } } }],
    ['no inodes', 'error', { host: disk(50, 100, { totalInodes: 1e6, freeInodes: 4e4 }) }],
    ['small', 'warning', { host: disk(2, 8) }],
    ["Docker's images are with containerd's", 'error', fullContainerdDisk('containerd')],
    ["Docker's images are in its own folder", 'quiet', fullContainerdDisk('own')],
  ],
};
