import { randomBytes } from 'node:crypto';
import type { Pod } from 'kubernetes-types/core/v1.js';
import { type Owner, ownership } from './ownership.js';

export const probeMemoryLimit = '64Mi';
export const probeLabel = ['app.kubernetes.io/name', 'nodejoin-probe'] as const;

/** A name that was never used, short enough to be a label's value. */
export function freshName(base: string): string {
  return `${base.slice(0, 48).replace(/[.-]+$/, '')}-${randomBytes(4).toString('hex')}`;
}

/** A pod that meets the restricted Pod Security level, fits on a full node and pulls nothing. */
export function probePod(node: string, image: string, owner: Owner, lifetimeMs: number): Pod {
  const { labels, annotations } = ownership(owner, lifetimeMs);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: freshName(`nodejoin-probe-${node.replaceAll('.', '-')}`),
      labels: { ...labels, [probeLabel[0]]: probeLabel[1], 'app.kubernetes.io/managed-by': 'nodejoin' },
      annotations: { ...annotations, 'sidecar.istio.io/inject': 'false', 'linkerd.io/inject': 'disabled' },
    },
    spec: {
      nodeName: node,
      tolerations: [{ operator: 'Exists' }],
      restartPolicy: 'Never',
      activeDeadlineSeconds: Math.ceil(lifetimeMs / 1000),
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: 65535,
        runAsGroup: 65535,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [
        {
          name: 'probe',
          image,
          imagePullPolicy: 'Never',
          resources: { requests: { cpu: '0', memory: '0' }, limits: { cpu: '500m', memory: probeMemoryLimit } },
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ['ALL'] },
          },
        },
      ],
    },
  };
}
