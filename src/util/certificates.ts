import { X509Certificate } from 'node:crypto';
import { attempt } from './attempt.js';
import { sha256Hex } from './sha256.js';

function derOf(pem: string): Buffer[] {
  return [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g)].map(([, body = '']) =>
    Buffer.from(body, 'base64'),
  );
}

/** The SHA-256 fingerprint of each certificate in a PEM bundle, however its lines are wrapped. */
export function fingerprintsOf(pem: string): string[] {
  return derOf(pem).map((der) => sha256Hex(der));
}

/** Those of a PEM bundle that can be read. */
export function certificatesOf(pem: string): X509Certificate[] {
  return derOf(pem).flatMap((der) => attempt(() => new X509Certificate(der)) ?? []);
}

/** By its signature, since every kubeadm cluster's CA has the same name. */
export function isIssuedBy(certificate: X509Certificate, caCertificate: string): boolean {
  return certificatesOf(caCertificate).some(({ publicKey }) => certificate.verify(publicKey));
}

/** Whether it is of one of kubeadm's two groups that may do anything. */
export function isAdmin(certificate: X509Certificate): boolean {
  return /^O=(system:masters|kubeadm:cluster-admins)$/m.test(certificate.subject);
}
