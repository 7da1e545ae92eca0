// What taking some nodes out, all of them together, does to the cluster's workloads.
import type { Pod } from 'kubernetes-types/core/v1.js';
import type { ClusterNode } from '../model/cluster.js';
import { hasController } from '../placement/pods.js';
import { strandedAmong, type Stranded } from '../placement/rehome.js';
import { isWorker } from '../placement/selectors.js';
import { budgetsInTheWay, type BudgetInTheWay } from './budgets.js';
import {
  daemonDataOf,
  evictedFrom,
  lostVolumesOf,
  scratchDataOf,
  volumesOf,
  type Disks,
  type Loss,
} from './local-data.js';
import type { Workloads } from './workloads.js';

export interface Leaver {
  node: ClusterNode;
  disks: Disks;
}

export interface Cost {
  evicted: Pod[];
  stranded: Stranded[];
  budgets: BudgetInTheWay[];
  scratch: Loss[];
  volumes: Loss[];
  daemonData: string[];
  /** It runs workloads, and no node that stays does. */
  isLastWorker: boolean;
}

/** By the name of each node that leaves. */
export function costsOf(leavers: Leaver[], nodes: ClusterNode[], workloads: Workloads): Map<string, Cost> {
  const staying = nodes.filter(({ name }) => !leavers.some(({ node }) => node.name === name));
  const losses = leavers.map(({ node, disks }) => ({
    node,
    evicted: evictedFrom(node, workloads),
    volumes: lostVolumesOf(node, staying, workloads, disks),
    daemonData: daemonDataOf(node, workloads, disks),
  }));
  // A volume that is given up is a loss of its own, and does not also count as stranding its pod.
  const movers = losses.flatMap(({ evicted, volumes }) =>
    evicted.filter(hasController).map((pod) => ({
      pod,
      volumes: volumesOf(pod, workloads).filter((own) => !volumes.some(({ volume }) => volume === own)),
    })),
  );
  const stranded = strandedAmong(movers, staying, workloads.pods);
  return new Map(
    losses.map(({ node, evicted, volumes, daemonData }) => [
      node.name,
      {
        evicted,
        volumes,
        daemonData,
        stranded: stranded.filter(({ pod }) => evicted.includes(pod)),
        budgets: node.dead ? [] : budgetsInTheWay(evicted, workloads.budgets),
        scratch: scratchDataOf(node, workloads),
        isLastWorker:
          isWorker(node) &&
          node.ready &&
          !staying.some((other) => isWorker(other) && other.ready && !other.unschedulable),
      },
    ]),
  );
}
