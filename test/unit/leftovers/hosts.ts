// Synthetic membership and leftover facts.
import type { KubeletCredentials } from '../../../src/model/leftovers.js';
import { fingerprintsOf } from '../../../src/util/certificates.js';

const pem = (body: string) => `-----BEGIN CERTIFICATE-----\n${btoa(body)}\n-----END CERTIFICATE-----\n`;
export const ourCa = pem('this cluster');
export const otherCa = pem('another cluster');

export function joined(status: number | null, overrides: Partial<KubeletCredentials> = {}, ca = ourCa) {
  const credentials = {
    path: '/etc/kubernetes/kubelet.conf',
    server: 'https://lb.kubesphere.local:6443',
    nodeName: 'host-d',
    status,
    failure: status ? '' : 'timed out',
    ...overrides,
  };
  return { kubeletRunning: true, credentials, authorities: fingerprintsOf(ca) };
}

export function paths(...names: string[]) {
  return names.map((path) => ({ path, real: path, packaged: false }));
}

export function mount(target: string, type: string) {
  return { target, type, source: type, root: '/' };
}
