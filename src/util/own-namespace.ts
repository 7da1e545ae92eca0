import { readFileSync, readlinkSync } from 'node:fs';
import { attempt } from './attempt.js';

/** Names one of nodejoin's namespaces among all machines and boots. Undefined on a bastion with no /proc. */
export function ownNamespace(kind: 'net' | 'pid'): string | undefined {
  const boot = attempt(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim());
  return boot && attempt(() => `${boot} ${readlinkSync(`/proc/self/ns/${kind}`)}`);
}
