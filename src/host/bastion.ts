import { readFileSync, readlinkSync } from 'node:fs';
import type { SystemFacts } from '../model/facts.js';

/** Whether these are the facts of the machine that nodejoin runs on. */
export function isBastion(system: SystemFacts | undefined): boolean {
  try {
    const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return system?.networkStack === `${bootId} ${readlinkSync('/proc/self/ns/net')}`;
  } catch {
    // A bastion with no /proc is not Linux, so it is no host whose facts could be read.
    return false;
  }
}
