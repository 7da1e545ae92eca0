// The API objects that a snapshot is made from, and small readers of them.
import type { DaemonSet } from 'kubernetes-types/apps/v1.js';
import type {
  ConfigMap,
  Container,
  Endpoints,
  Node,
  PersistentVolume,
  Pod,
  Service,
} from 'kubernetes-types/core/v1.js';
import type { StorageClass } from 'kubernetes-types/storage/v1.js';
import { parse } from 'yaml';
import type { Fact } from '../model/fact.js';
import { attempt } from '../util/attempt.js';

export interface ClusterObjects {
  nodes: Node[];
  /** Those of kube-system and of the CNI's namespace. */
  configMaps: ConfigMap[];
  clusterInfo: ConfigMap | undefined;
  apiEndpoints: Endpoints | undefined;
  daemonSets: DaemonSet[];
  /** Those of kube-system. */
  services: Service[];
  dnsPods: Pod[];
  storageClasses: StorageClass[];
  volumes: PersistentVolume[];
  /** The CNI's own kinds, by the names that its profile gives them. */
  cniObjects: Record<string, Fact<unknown[]>>;
}

export function configData(configMaps: ConfigMap[], name: string): Record<string, string> {
  return configMaps.find(({ metadata }) => metadata?.name === name)?.data ?? {};
}

/** Settings that a ConfigMap holds as YAML or JSON. A missing or damaged one reads as empty. */
export function embedded<T extends object>(text: string | undefined): Partial<T> {
  const value = attempt((): unknown => parse(text ?? '', { uniqueKeys: false, logLevel: 'error' }));
  return value && typeof value === 'object' ? value : {};
}

export function containersOf(daemonSet: DaemonSet): Container[] {
  const pod = daemonSet.spec?.template.spec;
  return [...(pod?.containers ?? []), ...(pod?.initContainers ?? [])];
}

export function envOf(daemonSet: DaemonSet, name: string, configMaps: ConfigMap[]): string | undefined {
  const variable = containersOf(daemonSet)
    .flatMap(({ env }) => env ?? [])
    .find((candidate) => candidate.name === name);
  const reference = variable?.valueFrom?.configMapKeyRef;
  return reference ? configData(configMaps, reference.name ?? '')[reference.key] : variable?.value;
}

/** The value of `--name=value` or `--name value`. */
export function flagOf(daemonSet: DaemonSet, name: string): string | undefined {
  const words = containersOf(daemonSet).flatMap(({ command = [], args = [] }) => [...command, ...args]);
  return new RegExp(`(?:^| )--?${name}[= ](\\S+)`).exec(words.join(' '))?.[1];
}

export function selectorOf(labels: Record<string, string> = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
