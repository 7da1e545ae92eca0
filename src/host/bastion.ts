import type { SystemFacts } from '../model/facts.js';
import { ownNamespace } from '../util/own-namespace.js';

/** The fact `networkStack` of the machine that nodejoin runs on. */
export function ownNetworkStack(): string {
  // A bastion with no /proc is not Linux, so it is no host whose facts could be read.
  return ownNamespace('net') ?? 'none';
}

export function isBastion(system: SystemFacts | undefined): boolean {
  return system?.networkStack === ownNetworkStack();
}
