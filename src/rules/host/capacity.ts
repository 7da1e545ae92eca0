import { known, need } from '../../model/fact.js';
import type { Disk } from '../../model/facts.js';
import type { HostContext } from '../../model/plan.js';
import { quantityOf } from '../../util/quantity.js';
import { bothSides, errorUnlessShared, type Rules } from '../rule.js';

const gibibyte = 1024 ** 3;

function size(bytes: number): string {
  return bytes < gibibyte ? `${Math.round(bytes / 1024 ** 2)} MiB` : `${(bytes / gibibyte).toFixed(1)} GiB`;
}

// The kubelet's own, which apply only when the cluster sets none at all.
const defaultEviction = { 'nodefs.available': '10%', 'nodefs.inodesFree': '5%', 'imagefs.available': '15%' };

function amountOf(threshold = '0', total: number): number {
  return threshold.endsWith('%') ? (parseFloat(threshold) * total) / 100 : quantityOf(threshold);
}

/** Why the kubelet would evict pods from this disk, or could not pull the system images to it. */
function pressureOn({ cluster }: HostContext, disk: Disk): string | undefined {
  const eviction: Record<string, string | undefined> = cluster.kubelet.evictionHard ?? defaultEviction;
  const signal = disk.path === '/var/lib/kubelet' ? 'nodefs' : 'imagefs';
  const [space, inodes] = [eviction[`${signal}.available`], eviction[`${signal}.inodesFree`]];
  if (disk.freeBytes < amountOf(space, disk.totalBytes)) return `the kubelet evicts pods below ${space}`;
  if (disk.totalInodes > 0 && disk.freeInodes < Math.max(1000, amountOf(inodes, disk.totalInodes))) {
    return `only ${disk.freeInodes} inodes are free`;
  }
  return disk.freeBytes < gibibyte ? "the node's own images and binaries need 1 GiB" : undefined;
}

/** A Docker that is yet to be installed gets the peers' store. */
function keepsImagesInContainerd({ host, reference }: HostContext): boolean {
  const store = known(host.facts.runtime)?.docker?.imageStore ?? known(reference.facts.runtime)?.docker?.imageStore;
  return store === 'containerd';
}

export const capacityRules: Rules = {
  'cpu-low'(context) {
    const { cpus } = need(context.host.facts.system);
    const peers = known(context.reference.facts.system)?.cpus;
    if (cpus >= 2 || cpus === peers) return undefined;
    return {
      summary: "With one CPU, little is left once the node's own pods have their share.",
      evidence: bothSides(context, '1 CPU', peers?.toString()),
    };
  },

  'memory-low'(context) {
    const { memoryBytes } = need(context.host.facts.system);
    const peers = known(context.reference.facts.system)?.memoryBytes;
    // A machine sold as 2 GB reports about 1.8.
    if (memoryBytes >= 1.6 * gibibyte || (peers && memoryBytes >= 0.9 * peers)) return undefined;
    return {
      severity: memoryBytes < 0.6 * gibibyte ? 'error' : 'warning',
      summary: `${size(memoryBytes)} of memory is too little for the kubelet, the node's own pods and work besides.`,
      evidence: bothSides(context, size(memoryBytes), peers ? size(peers) : undefined),
    };
  },

  'disk-low'(context) {
    const all = need(context.host.facts.disks);
    const disks = all.length > 2 && !keepsImagesInContainerd(context) ? all.slice(0, 2) : all;
    const pressed = disks.find((disk) => pressureOn(context, disk));
    const disk = pressed ?? disks.find(({ freeBytes }) => freeBytes < 3 * gibibyte);
    if (!disk) return undefined;
    const peers = known(context.reference.facts.disks)?.[disks.indexOf(disk)];
    const described = ({ freeBytes, totalBytes, mount }: Disk): string =>
      `${size(freeBytes)} of ${size(totalBytes)} free on ${mount}`;
    return {
      severity: pressed ? errorUnlessShared(peers && pressureOn(context, peers) !== undefined) : 'warning',
      summary: `${disk.path} has ${size(disk.freeBytes)} free; ${pressureOn(context, disk) ?? 'a few images will fill it'}.`,
      evidence: bothSides(context, described(disk), peers && described(peers)),
      remedy: `Free some space on ${disk.mount}, or mount a larger disk on ${disk.path}.`,
    };
  },
};
