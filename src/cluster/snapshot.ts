import type { DaemonSet } from 'kubernetes-types/apps/v1.js';
import type { ConfigMap, Endpoints, PersistentVolume, Pod, Service } from 'kubernetes-types/core/v1.js';
import type { StorageClass } from 'kubernetes-types/storage/v1.js';
import { findCni } from '../cni/profiles.js';
import type { ClusterNode, ClusterSnapshot } from '../model/cluster.js';
import { hasCode, messageOf } from '../model/errors.js';
import type { Fact } from '../model/fact.js';
import type { KubeApi } from '../model/kube-api.js';
import { findDnsService, interpretCluster } from './interpret.js';
import { withDeaths } from './liveness.js';
import { listNodes, toClusterNode } from './nodes.js';
import { selectorOf, type ClusterObjects } from './objects.js';

const system = '/api/v1/namespaces/kube-system';

// Enough to see which kinds of volume are in use, without reading all of a large cluster's.
const volumeSample = 200;

async function readDns(api: KubeApi): Promise<Pick<ClusterObjects, 'services' | 'dnsPods'>> {
  const services = await api.list<Service>(`${system}/services`);
  const labelSelector = selectorOf(findDnsService(services)?.spec?.selector);
  return { services, dnsPods: labelSelector ? await api.list<Pod>(`${system}/pods`, { labelSelector }) : [] };
}

async function readNetwork(api: KubeApi): Promise<Pick<ClusterObjects, 'daemonSets' | 'configMaps' | 'cniObjects'>> {
  const [daemonSets, systemMaps] = await Promise.all([
    api.list<DaemonSet>('/apis/apps/v1/daemonsets'),
    api.list<ConfigMap>(`${system}/configmaps`),
  ]);
  const cni = findCni(daemonSets);
  const namespace = cni.daemonSet.metadata?.namespace ?? 'kube-system';
  const readKind = async ([name, path]: [string, string]): Promise<[string, Fact<unknown[]>]> => [
    name,
    await api.list(path).then(
      (value) => ({ value }),
      (error) => {
        // A CNI's defaults may stand in for objects that it does not have, but not for a read that failed.
        if (!hasCode(error, 'api-not-found', 'api-forbidden')) throw error;
        return { unknown: messageOf(error) };
      },
    ),
  ];
  const [cniMaps, kinds] = await Promise.all([
    namespace === 'kube-system' ? [] : api.list<ConfigMap>(`/api/v1/namespaces/${namespace}/configmaps`),
    Promise.all(Object.entries(cni.profile.kinds ?? {}).map(readKind)),
  ]);
  return { daemonSets, configMaps: [...cniMaps, ...systemMaps], cniObjects: Object.fromEntries(kinds) };
}

export type OnNodes = (nodes: ClusterNode[]) => void;

/** The Nodes are asked for first, and go to `onNodes` while the rest is read. */
export async function readSnapshot(api: KubeApi, onNodes?: OnNodes): Promise<ClusterSnapshot> {
  const [nodes, network, dns, clusterInfo, apiEndpoints, storageClasses, volumes] = await Promise.all([
    listNodes(api).then((all) => {
      onNodes?.(all.map(toClusterNode));
      return all;
    }),
    readNetwork(api),
    readDns(api),
    api.get<ConfigMap>('/api/v1/namespaces/kube-public/configmaps/cluster-info'),
    api.get<Endpoints>('/api/v1/namespaces/default/endpoints/kubernetes'),
    api.list<StorageClass>('/apis/storage.k8s.io/v1/storageclasses'),
    api.list<PersistentVolume>('/api/v1/persistentvolumes', { limit: volumeSample }),
  ]);
  const cluster = interpretCluster({ ...network, ...dns, nodes, clusterInfo, apiEndpoints, storageClasses, volumes });
  return { ...cluster, nodes: await withDeaths(api, cluster.nodes) };
}
