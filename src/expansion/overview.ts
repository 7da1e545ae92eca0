// Inventory, config and cluster, host by host.
import type { ClusterNode } from '../model/cluster.js';
import type { KubeKeyConfig, Role } from '../model/kubekey.js';
import type { HostState, Report } from '../model/report.js';
import type { Inventory } from '../model/settings.js';
import { unique } from '../util/collections.js';
import { agendaOf, describeTurn, type Turn } from './agenda.js';
import type { ExpansionState } from './state.js';

/** Null means that the host is not in that place. */
export interface HostOverview {
  name: string;
  state: HostState;
  inventory: { due: string } | null;
  config: { roles: Role[]; internalAddress: string } | null;
  node:
    | (Pick<ClusterNode, 'ready' | 'registered' | 'unschedulable' | 'kubeletVersion' | 'hold'> & { address?: string })
    | null;
  remark: string;
}

export interface Sources {
  inventory: Inventory | undefined;
  config: KubeKeyConfig | undefined;
  /** Undefined when the cluster could not be read. */
  nodes: ClusterNode[] | undefined;
  state: ExpansionState;
  /** Newest first. */
  reports: Report[];
  now: Date;
}

function whyHeld({ name, hold, registered, unschedulable }: ClusterNode, reports: Report[]): string {
  if (typeof hold !== 'object') return 'its hold is damaged, or from a later nodejoin';
  if (!registered || hold.stage === 'joining')
    return `run ${hold.run} has not finished its join; \`nodejoin add ${name}\` does`;
  if (!unschedulable) return 'uncordoned by hand while it was held';
  // Run ids sort by time, and an older report speaks of an earlier join.
  const errors = reports
    .filter(({ runId }) => runId >= hold.run)
    .flatMap(({ hosts }) => hosts.filter((host) => host.name === name && host.probes.length > 0).slice(0, 1))[0]
    ?.findings.filter(({ severity, fix }) => severity === 'error' && fix !== 'done');
  const [cause] = errors ?? [];
  return cause
    ? `${cause.id}: ${cause.summary}`
    : `not verified since run ${hold.run}; \`nodejoin verify ${name}\` says why`;
}

function drift({ config, node }: HostOverview, hasConfig: boolean, turn: Turn | undefined): string {
  if (node && !config) return hasConfig ? 'missing from the config; `nodejoin add` lists it' : '';
  if (node?.address && config && /^[\d.]+$|:/.test(config.internalAddress) && node.address !== config.internalAddress) {
    return `the config says ${config.internalAddress}, but its Node has ${node.address}`;
  }
  if (node) return '';
  const listed = config?.roles.some((role) => role === 'worker' || role === 'control-plane');
  const remarks = [listed && 'listed but not joined, so kk would join it unchecked', turn && describeTurn(turn)];
  return remarks.filter(Boolean).join('; ');
}

export function overviewOf({ inventory, config, nodes, state, reports, now }: Sources): HostOverview[] {
  const byName = <T extends { name: string }>(items: T[] = []): Map<string, T> =>
    new Map(items.map((item) => [item.name, item]));
  const [wanted, listed, joined] = [byName(inventory?.hosts), byName(config?.hosts), byName(nodes)];
  const turns = inventory && nodes && agendaOf({ inventory, nodes, state, now }).turns;
  return unique([...listed.keys(), ...joined.keys(), ...wanted.keys()]).map((name) => {
    const [due, entry, node] = [wanted.get(name)?.due, listed.get(name), joined.get(name)];
    const { ready = false, registered = false, unschedulable = false, kubeletVersion = '', hold } = node ?? {};
    const host: HostOverview = {
      name,
      // What a host outside the cluster holds is known only by logging in to it.
      state: hold ? (registered ? 'held' : 'half-joined') : registered ? 'member' : 'unknown',
      inventory: due ? { due: due instanceof Date ? due.toISOString() : due } : null,
      config: entry ? { roles: entry.roles, internalAddress: entry.internalAddress } : null,
      node: node ? { ready, registered, unschedulable, kubeletVersion, hold, address: node.addresses[0] } : null,
      remark: '',
    };
    if (node?.hold) return { ...host, remark: whyHeld(node, reports) };
    return nodes ? { ...host, remark: drift(host, config !== undefined, turns?.get(name)) } : host;
  });
}
