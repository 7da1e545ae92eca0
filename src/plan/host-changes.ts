// What an engine changes on a new host that its owner would miss. Each is an action of its own in the plan.
import type { HostChange } from '../model/engine.js';
import { known } from '../model/fact.js';
import type { HostFacts } from '../model/facts.js';
import type { Candidate } from '../model/plan.js';
import { listOf } from '../util/text.js';

export const firewallUnits = ['firewalld', 'ufw'];

export function firewallsOn({ units }: Pick<HostFacts, 'units'>): string[] {
  return firewallUnits.filter((name) => known(units)?.[name]?.active || known(units)?.[name]?.enabled);
}

export interface Intentions {
  renames: boolean;
  /** The firewalls that the engine stops, if the host has them. */
  firewalls: string[];
  relaxesSelinux: boolean;
}

export function hostChanges({ spec, facts }: Candidate, intentions: Intentions): HostChange[] {
  const system = known(facts.system);
  // The engine stops them all the same, so the plan names those that could not be ruled out.
  const firewalls = intentions.firewalls.filter((name) => !known(facts.units) || firewallsOn(facts).includes(name));
  const changes: HostChange[] = [];
  if (intentions.renames && system?.hostname !== spec.name) {
    changes.push({
      id: 'rename-host',
      summary: `Rename the host${system ? ` from ${system.hostname}` : ''} to ${spec.name}`,
      parameters: { hostname: spec.name },
      isMade: (now) => known(now.system)?.hostname === spec.name,
    });
  }
  if (firewalls.length > 0) {
    changes.push({
      id: 'stop-firewall',
      summary: `Stop and disable ${listOf(firewalls)}`,
      parameters: { firewalls },
      isMade: (now) => known(now.units) !== undefined && firewalls.every((name) => !known(now.units)?.[name]?.active),
    });
  }
  if (intentions.relaxesSelinux && system?.selinux === 'enforcing') {
    changes.push({
      id: 'relax-selinux',
      summary: 'Stop enforcing SELinux',
      parameters: { relaxesSelinux: true },
      isMade: (now) => (known(now.system)?.selinux ?? 'enforcing') !== 'enforcing',
    });
  }
  return changes;
}
