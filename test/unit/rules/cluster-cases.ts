import { candidate, clusterNode } from '../../support/facts.js';
import type { Cases } from './host-cases.js';
import { certificate, configOf, directEngine, healthyControlPlane } from './scenario.js';

const controlPlane = (overrides) => ({ controlPlane: { controlPlane: { ...healthyControlPlane, ...overrides } } });
const free = (value) => ({ freeBlocks: { value } });
const placeholder = { nodes: [clusterNode('host-d', { ready: false, registered: false })] };
const otherCa = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';

// prettier-ignore
export const clusterCases: Cases = {
  'pod-cidr-exhausted': [
    ['one range for two hosts', 'error', { cni: free(1), others: [candidate('host-e')] }],
    ['one range for one host', 'quiet', { cni: free(1), others: [candidate('host-e', {}, { state: 'member' })] }],
    ['its placeholder holds one', 'quiet', { cni: free(0), cluster: placeholder }],
    ["a placeholder holds none of Calico's", 'error', { cni: { ...free(0), ipam: 'pool' }, cluster: placeholder }],
    ['Calico lends addresses', 'warning', { cni: { ...free(0), ipam: 'pool', borrowsAddresses: true } }],
    ['no ranges per node', 'quiet', { cni: free(null) }],
    ['not counted', 'skipped', { cni: { freeBlocks: { unknown: 'forbidden' } } }],
  ],
  'config-drift': [
    ['another minor', 'error', { config: configOf({ kubernetesVersion: 'v1.23.10' }) }],
    ['that, with the direct engine', 'warning', { config: configOf({ kubernetesVersion: 'v1.23.10' }), engine: directEngine }],
    ['another patch', 'warning', { config: configOf({ kubernetesVersion: 'v1.31.1' }) }],
    ['another runtime', 'error', { config: configOf(), engine: { installsRuntime: { name: 'docker' } } }],
    ['another endpoint', 'error', { config: configOf({ endpointDomain: 'api.test' }) }],
    ['a node that kk would rename', 'error', { config: configOf({}, ['host-a', 'host-b', 'node-c']) }],
    ['a node not listed', 'warning', { config: configOf({}, ['host-a', 'host-b']) }],
    ["kk's name for Kube-OVN", 'quiet', { config: configOf({ networkPlugin: 'kubeovn' }), cni: { name: 'kube-ovn' } }],
    ['another CNI', 'warning', { config: configOf({ networkPlugin: 'kubeovn' }) }],
    ['in step', 'quiet', { config: configOf({ kubernetesVersion: '1.31.4', networkPlugin: 'flannel', podCidr: '10.233.64.0/18', endpointPort: 6443 }) }],
  ],
  'cluster-certs-expired': [
    ['expired', 'error', controlPlane({ certificates: [certificate('apiserver', -1)] })],
    ['soon', 'warning', controlPlane({ certificates: [certificate('apiserver', 10)] })],
    ['not soon', 'quiet', controlPlane({ certificates: [certificate('apiserver', 31)] })],
    ['another CA on offer', 'error', { cluster: { caCertificate: otherCa } }],
  ],
  'token-invalid': [
    ['no controller manager', 'error', controlPlane({ controllerManager: { running: false, controllers: ['*', 'bootstrapsigner'] } })],
    ['no signer', 'error', controlPlane({ controllerManager: { running: true, controllers: ['*'] } })],
    ['another may sign', 'warning', { ...controlPlane({ controllerManager: { running: false, controllers: [] } }), nodes: { controlPlane: true } }],
    ['signing', 'quiet', {}],
  ],
  'node-versions-differ': [
    ['two kubelets', 'warning', { cluster: { nodes: [clusterNode('host-a'), clusterNode('host-b', { kubeletVersion: 'v1.30.2' })] } }],
    ['a dead one does not count', 'quiet', { cluster: { nodes: [clusterNode('host-a'), clusterNode('host-b', { kubeletVersion: 'v1.30.2', ready: false })] } }],
  ],
};
