// The marks that keep workloads off a Node, as pure edits of the Node object.
import type { Node, Toleration } from 'kubernetes-types/core/v1.js';
import type { ClusterNode, Hold, SystemDaemonSet } from '../model/cluster.js';
import { nodeRoles, sameTaint, type Taint } from '../model/hosts.js';

const holdAnnotation = 'nodejoin/hold';
export const afterReleaseAnnotation = 'nodejoin/after-release';

export const heldTaint: Taint = { key: 'nodejoin/held', effect: 'NoSchedule' };
export const notReadyTaint: Taint = { key: 'node.kubernetes.io/not-ready', effect: 'NoExecute' };

export function holdOf(node: Node): ClusterNode['hold'] {
  const text = node.metadata?.annotations?.[holdAnnotation];
  if (text === undefined) return node.spec?.taints?.some(({ key }) => key === heldTaint.key) ? 'taint-only' : undefined;
  try {
    const hold = JSON.parse(text) as Hold;
    const isWhole =
      hold.version === 1 &&
      ['joining', 'joined'].includes(hold.stage) &&
      ['kubekey', 'kubeadm'].includes(hold.engine) &&
      (hold.roles ?? []).every((role) => nodeRoles.includes(role)) &&
      [hold.run, hold.machine, hold.playbook, ...hold.probes, ...(hold.peers ?? [])].every(
        (field) => typeof field === 'string',
      );
    return isWhole && Array.isArray(hold.probes) && hold.probes.length > 0 ? hold : 'unreadable';
  } catch {
    return 'unreadable';
  }
}

export function isHeldInFull(node: ClusterNode | undefined): boolean {
  return node?.hold !== undefined && node.hold !== 'taint-only';
}

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.operator === 'Exists') return !toleration.key || toleration.key === taint.key;
  return toleration.key === taint.key && (toleration.value ?? '') === (taint.value ?? '');
}

/** The system DaemonSets that this taint would keep off a node, which could then never pass its probes. */
export function keptOffBy(taint: Taint, daemonSets: SystemDaemonSet[]): SystemDaemonSet[] {
  if (taint.effect === 'PreferNoSchedule') return [];
  return daemonSets.filter(({ tolerations }) => !tolerations.some((toleration) => tolerates(toleration, taint)));
}

export interface HoldMarks {
  hold: Hold;
  labels: Record<string, string>;
  /** The operator's, and `heldTaint` where the system pods allow it. */
  taints: Taint[];
}

export function withMarks(node: Node, { labels, taints }: Omit<HoldMarks, 'hold'>): Node {
  const others = (node.spec?.taints ?? []).filter((present) => !taints.some((taint) => sameTaint(taint, present)));
  return {
    ...node,
    metadata: { ...node.metadata, labels: { ...node.metadata?.labels, ...labels } },
    spec: { ...node.spec, taints: [...others, ...taints] },
  };
}

export function withHold(node: Node, { hold, ...marks }: HoldMarks): Node {
  const { metadata, spec } = withMarks(node, marks);
  const annotations = { ...metadata?.annotations, [holdAnnotation]: JSON.stringify(hold) };
  return { ...node, metadata: { ...metadata, annotations }, spec: { ...spec, unschedulable: true } };
}

/** `hooksDue` is the playbook whose after-release hooks have yet to run. */
export function withoutHold(node: Node, hooksDue?: string): Node {
  const annotations = { ...node.metadata?.annotations };
  if (hooksDue) annotations[afterReleaseAnnotation] = hooksDue;
  delete annotations[holdAnnotation];
  // The controller would lift its own taints up to five seconds later; a released node should take pods at once.
  const isReady = node.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  const lifted = [heldTaint.key, 'node.kubernetes.io/unschedulable', ...(isReady ? [notReadyTaint.key] : [])];
  return {
    ...node,
    metadata: { ...node.metadata, annotations },
    spec: { ...node.spec, unschedulable: false, taints: node.spec?.taints?.filter(({ key }) => !lifted.includes(key)) },
  };
}
