import { readFileSync, readlinkSync } from 'node:fs';
import type { SystemFacts } from '../model/facts.js';

/** The fact `networkStack` of the machine that nodejoin runs on. */
export function ownNetworkStack(): string {
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/net')}`;
  } catch {
    // A bastion with no /proc is not Linux, so it is no host whose facts could be read.
    return 'none';
  }
}

export function isBastion(system: SystemFacts | undefined): boolean {
  return system?.networkStack === ownNetworkStack();
}
