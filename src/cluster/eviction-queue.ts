// Old controller managers queue an unready Node again at each pass until they have tainted it, one Node in ten seconds.
// If it turns Ready meanwhile, its spare entries block the queue: no dead node's pods are evicted until a restart.
// A Node that has the taint already is queued only once.
import type { Node } from 'kubernetes-types/core/v1.js';
import type { ClusterNode } from '../model/cluster.js';
import { sameTaint } from '../model/hosts.js';
import type { KubeApi } from '../model/kube-api.js';
import { atLeast, minorOf } from '../util/versions.js';
import { notReadyTaint, withMarks } from './hold-marks.js';
import { nodesPath, updateNode } from './nodes.js';

const mendedIn = ['1.18.17', '1.19.9', '1.20.5'];
/** Two passes of the controller. */
const firstSightMs = 10_000;

export function queueCanJam(version: string): boolean {
  return !atLeast(version, mendedIn.find((release) => minorOf(release) === minorOf(version)) ?? '1.21');
}

function lacksTaint(node: Node | undefined): boolean {
  return !node?.spec?.taints?.some((taint) => sameTaint(notReadyTaint, taint));
}

/** The controller lifts `notReadyTaint` from a Node that is new to it. This puts it back before the next pass. */
export async function keepTainted(api: KubeApi, name: string, signal: AbortSignal): Promise<ClusterNode | undefined> {
  const options = { fieldSelector: `metadata.name=${name}`, timeoutMs: firstSightMs, signal };
  await api.watch<Node>(nodesPath, options, ([node]) => lacksTaint(node));
  return updateNode(api, name, (node) =>
    lacksTaint(node) ? withMarks(node, { labels: {}, taints: [notReadyTaint] }) : undefined,
  );
}
