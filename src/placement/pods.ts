// What a pod is, and what it asks for.
import type { Container, Pod } from 'kubernetes-types/core/v1.js';
import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import { unique } from '../util/collections.js';
import { quantityOf } from '../util/quantity.js';

const quantity = (text = '0'): number => quantityOf(text);
const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** A Node has none of a resource that it does not list. */
export function amountOf(quantities: Record<string, string>, resource: string): number {
  return quantity(quantities[resource]);
}

export function fullName({ metadata }: { metadata?: ObjectMeta }): string {
  return `${metadata?.namespace}/${metadata?.name}`;
}

export function isFinished({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

export function hasController({ metadata }: Pod): boolean {
  return metadata?.ownerReferences?.some(({ controller }) => controller) ?? false;
}

export function isOfDaemonSet({ metadata }: Pod): boolean {
  return metadata?.ownerReferences?.some(({ kind }) => kind === 'DaemonSet') ?? false;
}

/** A DaemonSet's pod or a static one: it comes and goes with its node. */
export function belongsToNode(pod: Pod): boolean {
  return isOfDaemonSet(pod) || Boolean(pod.metadata?.annotations?.['kubernetes.io/config.mirror']);
}

/** Whether its template sets `nodeName`. The scheduler's binding leaves no such trace in the managed fields. */
export function namesItsNode({ metadata }: Pod): boolean {
  type Fields = Record<string, object | undefined> | undefined;
  return (
    metadata?.managedFields?.some(({ fieldsV1 }) => 'f:nodeName' in ((fieldsV1 as Fields)?.['f:spec'] ?? {})) ?? false
  );
}

export function containersOf({ spec }: Pod): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

/** Those of the pod as a whole, which stand in place of its containers'. */
function ownRequests({ spec }: Pod): Record<string, string | undefined> {
  return (spec as Pick<Container, 'resources'> | undefined)?.resources?.requests ?? {};
}

/** As the scheduler counts it: init containers run one by one, but sidecars stay. */
export function requestOf(pod: Pod, resource: string): number {
  if (resource === 'pods') return 1;
  const { spec } = pod;
  const overhead = quantity(spec?.overhead?.[resource]);
  const whole = ownRequests(pod)[resource];
  if (whole !== undefined) return quantity(whole) + overhead;
  const asked = (container: Container): number => quantity(container.resources?.requests?.[resource]);
  let [sidecars, peak] = [0, 0];
  for (const container of spec?.initContainers ?? []) {
    peak = Math.max(peak, sidecars + asked(container));
    if (container.restartPolicy === 'Always') sidecars += asked(container);
  }
  return Math.max(peak, sidecars + sum(spec?.containers.map(asked) ?? [])) + overhead;
}

export function totalRequest(pods: Pod[], resource: string): number {
  return sum(pods.map((pod) => requestOf(pod, resource)));
}

/** Each resource of which it asks for some, extended ones included. */
export function resourcesOf(pod: Pod): string[] {
  const named = containersOf(pod).flatMap(({ resources }) => Object.keys(resources?.requests ?? {}));
  return unique([...named, ...Object.keys(ownRequests(pod))]).filter((resource) => requestOf(pod, resource) > 0);
}
