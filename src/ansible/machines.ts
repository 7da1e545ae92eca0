// Ansible lets several names stand for one machine. nodejoin lists each machine once.
import { sameTaint, type Taint } from '../model/hosts.js';
import { groupBy } from '../util/collections.js';
import type { ImportedHost } from './model.js';
import { isNodeName } from './names.js';
import type { Notes } from './notes.js';

function merge(kept: ImportedHost, alias: ImportedHost): ImportedHost {
  const isNew = (taint: Taint): boolean => !kept.taints.some((present) => sameTaint(taint, present));
  return {
    ...kept,
    internalAddress: kept.internalAddress ?? alias.internalAddress,
    user: kept.user ?? alias.user,
    identity: kept.identity ?? alias.identity,
    hasPassword: kept.hasPassword || alias.hasPassword,
    labels: { ...alias.labels, ...kept.labels },
    taints: [...kept.taints, ...alias.taints.filter(isNew)],
    controlPlane: kept.controlPlane || alias.controlPlane,
  };
}

export function mergeAliases(hosts: ImportedHost[], notes: Notes): ImportedHost[] {
  const machines = groupBy(hosts, ({ name, address = name, port = 22 }) => `${address.toLowerCase()} ${port}`);
  return [...machines.values()].map((aliases) =>
    aliases
      .toSorted((a, b) => Number(isNodeName(b.name)) - Number(isNodeName(a.name)))
      .reduce((kept, alias) => {
        notes.add(alias.name, `merged into ${kept.name}, which has the same address and port.`);
        return merge(kept, alias);
      }),
  );
}

/** Nothing tells which of the hosts that share one really has it. */
export function dropSharedIps(hosts: ImportedHost[], notes: Notes): ImportedHost[] {
  const owners = groupBy(hosts, (host) => host.internalAddress);
  return hosts.map((host) => {
    if (!host.internalAddress || owners.get(host.internalAddress)?.length === 1) return host;
    notes.add(host.name, 'ip is not imported, since another host has the same. Set internalAddress by hand.');
    return { ...host, internalAddress: undefined };
  });
}
