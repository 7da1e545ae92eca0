// A worker's local balancer, for when the reference has none to copy: kk gives none to a control-plane node.
import type { Pod } from 'kubernetes-types/core/v1.js';
import { stringify } from 'yaml';
import type { ClusterNode, ClusterSnapshot } from '../../model/cluster.js';
import type { Session } from '../../model/session.js';
import type { ShownFile } from '../../transfer/text-files.js';
import { hostPort } from '../../util/ip.js';
import { atLeast } from '../../util/versions.js';
import { haproxyPods } from '../haproxy-pods.js';

const folder = '/etc/kubekey/haproxy';
const healthPort = 8081;

export function needsHaproxy(
  { cluster, config }: Pick<Session, 'cluster' | 'config'>,
  reference: ClusterNode,
): boolean {
  return (
    Boolean(cluster.proxyUsesLoopback) ||
    (reference.controlPlane && config?.settings.internalLoadbalancer === 'haproxy')
  );
}

/** The name that the cluster's kk would pull, since that is the one that an air-gapped registry has. */
function kksImage({ imageRepository = 'kubesphere', daemonSets, version }: ClusterSnapshot): string {
  // kk 3.1 changed both images at once.
  const cache = daemonSets
    .find(({ role }) => role === 'dns-cache')
    ?.images[0]?.split(':')
    .at(-1);
  const isKk31 = cache ? atLeast(cache, '1.22') : atLeast(version, '1.28');
  return `${imageRepository.replace(/(^|\/)kubesphere$/, '$1library')}/haproxy:${isKk31 ? '2.9.6-alpine' : '2.3'}`;
}

function settings({ endpoint, apiServers }: ClusterSnapshot): string {
  const servers = apiServers.map(
    ({ address, port }, index) => `  server api-${index + 1} ${hostPort(address, port)} check check-ssl verify none`,
  );
  return `# Written by nodejoin. kk replaces it the next time that it visits this node.
global
  maxconn 4000

defaults
  timeout connect 10s
  timeout client 1h
  timeout server 1h

frontend health
  mode http
  bind *:${healthPort}
  monitor-uri /healthz

listen api
  mode tcp
  bind 127.0.0.1:${endpoint.port}
  balance leastconn
  option redispatch
  option httpchk GET /healthz
${servers.join('\n')}
`;
}

function manifest(image: string): Pod {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'haproxy', namespace: 'kube-system', labels: { 'k8s-app': 'kube-haproxy' } },
    spec: {
      hostNetwork: true,
      priorityClassName: 'system-node-critical',
      containers: [
        {
          name: 'haproxy',
          image,
          livenessProbe: { httpGet: { path: '/healthz', port: healthPort } },
          volumeMounts: [{ name: 'settings', mountPath: '/usr/local/etc/haproxy', readOnly: true }],
        },
      ],
      volumes: [{ name: 'settings', hostPath: { path: folder } }],
    },
  };
}

/** The settings, then the static pod. */
export async function newHaproxy({ api, cluster }: Pick<Session, 'api' | 'cluster'>): Promise<ShownFile[]> {
  const image = (await haproxyPods(api))[0]?.spec?.containers[0]?.image ?? kksImage(cluster);
  const file = (path: string, text: string): ShownFile => ({ path, realPath: path, mode: '644', text });
  return [
    file(`${folder}/haproxy.cfg`, settings(cluster)),
    file('/etc/kubernetes/manifests/haproxy.yaml', stringify(manifest(image))),
  ];
}
