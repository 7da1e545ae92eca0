// Kubernetes' selectors and taints, as the scheduler reads them.
import type { NodeSelector, NodeSelectorRequirement, Pod } from 'kubernetes-types/core/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { tolerates } from '../cluster/hold-marks.js';
import type { ClusterNode } from '../model/cluster.js';
import type { Taint } from '../model/hosts.js';

type Labels = Record<string, string | undefined>;

export interface Labelled {
  name: string;
  labels: Labels;
}

function meets({ operator, values = [] }: NodeSelectorRequirement, value: string | undefined): boolean {
  if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return (value !== undefined && values.includes(value)) === (operator === 'In');
}

/** A missing selector matches nothing, and an empty one everything. */
export function matchesLabels(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  if (!selector) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((rule) => meets(rule, labels[rule.key]))
  );
}

/** A missing selector allows every node. */
export function allowsNode(selector: NodeSelector | undefined, { name, labels }: Labelled): boolean {
  return (
    selector?.nodeSelectorTerms.some(
      ({ matchExpressions, matchFields = [] }) =>
        matchesLabels({ matchExpressions }, labels) && matchFields.every((rule) => meets(rule, name)),
    ) ?? true
  );
}

/** By its node selector and its required node affinity. */
export function selectsNode({ spec }: Pod, node: Labelled): boolean {
  return (
    matchesLabels({ matchLabels: spec?.nodeSelector }, node.labels) &&
    allowsNode(spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node)
  );
}

/** Whether ordinary pods belong on a node, whatever its health and cordon. A control-plane node with no taint counts. */
export function isWorker({ hold, controlPlane, taints }: ClusterNode): boolean {
  return !hold && !(controlPlane && taints.some(repels));
}

export function repels({ effect }: Taint): boolean {
  return effect !== 'PreferNoSchedule';
}

export function repellingTaint({ spec }: Pod, taints: Taint[]): Taint | undefined {
  return taints.find((taint) => repels(taint) && !spec?.tolerations?.some((one) => tolerates(one, taint)));
}
