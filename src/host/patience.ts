// How many times the usual time limits a host gets. It earns more by being slow to give its facts.
import type { Shell } from '../model/shell.js';

const slowPatience = 6;
const slowHosts = new WeakSet<Shell>();

export function markSlow(shell: Shell): void {
  slowHosts.add(shell);
}

export function patienceWith(shell: Shell): number {
  return slowHosts.has(shell) ? slowPatience : 1;
}
