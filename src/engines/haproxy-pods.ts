import type { Pod } from 'kubernetes-types/core/v1.js';
import type { KubeApi } from '../model/kube-api.js';

/** The workers' local API balancers. */
export function haproxyPods(api: KubeApi): Promise<Pod[]> {
  return api.list<Pod>('/api/v1/namespaces/kube-system/pods', { labelSelector: 'k8s-app=kube-haproxy' });
}
