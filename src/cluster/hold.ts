import type { Node } from 'kubernetes-types/core/v1.js';
import type { ClusterNode, Hold } from '../model/cluster.js';
import { NodejoinError } from '../model/errors.js';
import type { KubeApi } from '../model/kube-api.js';
import { afterReleaseAnnotation, heldTaint, holdOf, withHold, withoutHold, type HoldMarks } from './hold-marks.js';
import { nodesPath, toClusterNode, updateNode } from './nodes.js';
import type { Marks } from './operator-marks.js';

/** What a placeholder says of its machine. */
export interface Machine {
  arch: string;
  capacity: Record<string, string>;
  /** Only for a CNI that must see them at once: kk takes a Node with the host's address for a finished join. */
  addresses?: string[];
}

/**
 * The kubelet adopts this Node when it registers, so the scheduler never sees the host unheld. It also admits its
 * static pods against this Node, and with no capacity or labels would refuse them for good: a local haproxy is one.
 */
export async function createPlaceholder(
  api: KubeApi,
  name: string,
  marks: HoldMarks,
  { arch, capacity, addresses }: Machine,
): Promise<ClusterNode> {
  const now = new Date().toISOString();
  const bare: Node = {
    apiVersion: 'v1',
    kind: 'Node',
    // Not the host name's label: kubeadm takes that for the sign that the kubelet has registered.
    metadata: { name, labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': arch } },
    status: {
      capacity,
      allocatable: capacity,
      addresses: addresses?.map((address) => ({ type: 'InternalIP', address })),
      // An older controller manager crashes on a Node without this, if it was about to taint a former Node of that name.
      // Not Unknown, which stands for a kubelet that has fallen silent.
      conditions: [
        {
          type: 'Ready',
          status: 'False',
          reason: 'AwaitingKubelet',
          message: 'nodejoin holds this name until the kubelet registers.',
          lastHeartbeatTime: now,
          lastTransitionTime: now,
        },
      ],
    },
  };
  return toClusterNode(await api.create(nodesPath, withHold(bare, marks)));
}

const firstSightMs = 60_000;

/** Takes a placeholder's addresses off again, once the CNI has written the annotation that says it has seen them. */
export async function hideAddresses(
  api: KubeApi,
  name: string,
  note: string,
  signal: AbortSignal,
): Promise<ClusterNode | undefined> {
  const options = { fieldSelector: `metadata.name=${name}`, timeoutMs: firstSightMs, signal };
  const { done } = await api.watch<Node>(nodesPath, options, ([node]) => Boolean(node?.metadata?.annotations?.[note]));
  if (!done) {
    throw new NodejoinError(`The CNI's controller did not set the Node ${name} up within ${firstSightMs / 1000} s.`, {
      code: 'cni-down',
      evidence: `The Node has no annotation ${note}.`,
      remedy: 'Get that controller running, and run the same command again.',
    });
  }
  return updateNode(api, name, (node) => ({ ...node, status: { ...node.status, addresses: [] } }), '/status');
}

/** For a Node that lost its marks during the join, as when the placeholder was deleted and the kubelet made its own. */
export function restoreHold(api: KubeApi, name: string, marks: HoldMarks): Promise<ClusterNode | undefined> {
  return updateNode(api, name, (node) => {
    // The kubelet sets the taint even where `marks` leave it out for the system pods' sake.
    const taints = node.spec?.taints?.filter(({ key }) => key !== heldTaint.key);
    return withHold({ ...node, spec: { ...node.spec, taints } }, marks);
  });
}

/** The hold that `seen` had, if this is still that Node and that hold. */
function sameHold(node: Node, seen: ClusterNode): Hold | undefined {
  const hold = holdOf(node);
  if (typeof hold !== 'object' || typeof seen.hold !== 'object') return undefined;
  return node.metadata?.uid === seen.uid && hold.run === seen.hold.run ? hold : undefined;
}

function advance(
  api: KubeApi,
  seen: ClusterNode,
  progress: Partial<Hold>,
  { labels, taints }: Marks,
): Promise<ClusterNode | undefined> {
  return updateNode(api, seen.name, (node) => {
    const hold = sameHold(node, seen);
    // Never cordon again what somebody has uncordoned.
    if (!hold || !node.spec?.unschedulable) return undefined;
    return withHold(node, { hold: { ...hold, ...progress }, labels, taints });
  });
}

export function markEngineDone(api: KubeApi, seen: ClusterNode): Promise<ClusterNode | undefined> {
  return advance(api, seen, { engineDone: true }, { labels: {}, taints: [] });
}

/** The labels and taints may be more than those that the hold began with, if this is a later run. */
export function markJoined(
  api: KubeApi,
  seen: ClusterNode,
  marks: Marks,
  rebootDue = false,
): Promise<ClusterNode | undefined> {
  return advance(api, seen, { stage: 'joined', ...(rebootDue && { rebootDue }) }, marks);
}

export function markRebooted(api: KubeApi, seen: ClusterNode): Promise<ClusterNode | undefined> {
  return advance(api, seen, { rebootDue: undefined }, { labels: {}, taints: [] });
}

/** One conditional write, and only of the hold that the caller saw. */
export function releaseHold(api: KubeApi, seen: ClusterNode, hooksDue?: string): Promise<ClusterNode | undefined> {
  return updateNode(api, seen.name, (node) => (sameHold(node, seen) ? withoutHold(node, hooksDue) : undefined));
}

export function markHooksRun(api: KubeApi, name: string): Promise<ClusterNode | undefined> {
  return updateNode(api, name, (node) => {
    delete node.metadata?.annotations?.[afterReleaseAnnotation];
    return node;
  });
}

/** Takes the marks off a Node that somebody has uncordoned, unless it has been cordoned again since. */
export function dropHold(api: KubeApi, seen: ClusterNode): Promise<ClusterNode | undefined> {
  return updateNode(api, seen.name, (node) =>
    sameHold(node, seen) && !node.spec?.unschedulable ? withoutHold(node) : undefined,
  );
}
