import type { Event, Node, Pod, Service } from 'kubernetes-types/core/v1.js';
import pLimit from 'p-limit';
import { toDnsPods } from '../cluster/interpret.js';
import { nodePath, nodesPath, toClusterNode } from '../cluster/nodes.js';
import { selectorOf } from '../cluster/objects.js';
import type { ClusterNode, DnsPod } from '../model/cluster.js';
import { NodejoinError } from '../model/errors.js';
import type { Session } from '../model/session.js';
import { sharedAnswers } from './waiting.js';

/** A Node, with what its conditions say against it. */
export interface NodeView extends ClusterNode {
  complaints: string[];
}

function viewOf(node: Node): NodeView {
  const complaints = (node.status?.conditions ?? [])
    .filter(({ type, status }) => (type === 'Ready' ? status !== 'True' : status === 'True'))
    .map(({ type, status, message, reason }) => `${type}=${status}: ${message ?? reason}`);
  return { ...toClusterNode(node), complaints };
}

/** What the probes read from the API. Nodes that ask the same thing at about the same time share one call. */
export class ClusterReader {
  private readonly services = sharedAnswers<Service | undefined>(Infinity);
  private readonly nodes = sharedAnswers<Node>(100);
  private readonly podLists = sharedAnswers<Pod[]>(100);
  private readonly keptPodLists = sharedAnswers<Pod[]>(Infinity);
  private readonly eventLists = sharedAnswers<Event[]>(500);
  /** Of the four channels to the control plane, the API's proxy and the watch on probe pods each keep one. */
  readonly watchSlot = pLimit(1);

  constructor(private readonly session: Session) {}

  private rawNode(name: string): Promise<Node> {
    return this.nodes(name, async () => {
      const node = await this.session.api.get<Node>(nodePath(name));
      if (node) return node;
      throw new NodejoinError(`The cluster has no Node named ${name}.`, {
        code: 'node-not-found',
        remedy: `Find out who deleted it, then run: nodejoin add ${name}`,
      });
    });
  }

  /** From the snapshot where that shows a Ready node, unless `fresh`. */
  async node(name: string, fresh: boolean): Promise<NodeView> {
    const known = this.session.cluster.nodes.find((node) => node.name === name);
    return known?.ready && !fresh ? { ...known, complaints: [] } : viewOf(await this.rawNode(name));
  }

  async runtimeOf(name: string): Promise<string> {
    const known = this.session.cluster.nodes.find((node) => node.name === name)?.runtime.name;
    return known || (await this.node(name, true)).runtime.name;
  }

  async pauseImagesOf(name: string): Promise<string[]> {
    const names = (await this.rawNode(name)).status?.images?.flatMap((image) => image.names ?? []) ?? [];
    return names.filter((image) => /(^|\/)([\w-]+-)?pause(-\w+)?:[^/]+$/.test(image));
  }

  service(namespace: string, name: string): Promise<Service | undefined> {
    const path = `/api/v1/namespaces/${namespace}/services/${name}`;
    return this.services(path, () => this.session.api.get<Service>(path));
  }

  podsOn(node: string): Promise<Pod[]> {
    const fieldSelector = `spec.nodeName=${node},status.phase!=Succeeded`;
    return this.podLists(node, () => this.session.api.list<Pod>('/api/v1/pods', { fieldSelector }));
  }

  /** As `podsOn`, read once: for a node that is only compared with. */
  podsOnPeer(node: string): Promise<Pod[]> {
    return this.keptPodLists(node, () => this.podsOn(node));
  }

  /** The node's pods, as soon as `done` holds or time is up. */
  async awaitPods(node: string, timeoutMs: number, done: (pods: Pod[]) => boolean): Promise<Pod[]> {
    const options = { fieldSelector: `spec.nodeName=${node}`, timeoutMs, signal: this.session.run.stop };
    return (await this.watchSlot(() => this.session.api.watch('/api/v1/pods', options, done))).items;
  }

  async awaitReady(name: string, timeoutMs: number): Promise<void> {
    const options = { fieldSelector: `metadata.name=${name}`, timeoutMs, signal: this.session.run.stop };
    await this.watchSlot(() =>
      this.session.api.watch<Node>(nodesPath, options, (nodes) => nodes.some((node) => viewOf(node).ready)),
    );
  }

  /** The DNS server's pods as they are now: a join may have restarted them since the snapshot. */
  async dnsPods(): Promise<DnsPod[]> {
    const { service, pods } = this.session.cluster.dns;
    const selector = service && (await this.service(service.namespace, service.name))?.spec?.selector;
    if (!selector) return pods;
    const labelSelector = selectorOf(selector);
    const path = `/api/v1/namespaces/${service.namespace}/pods`;
    return toDnsPods(await this.podLists(path, () => this.session.api.list<Pod>(path, { labelSelector })));
  }

  /** The warnings that this node's kubelet gave. The API cannot select events by host. */
  async warningsFrom(node: string): Promise<Event[]> {
    const events = await this.eventLists('', () =>
      this.session.api.list<Event>('/api/v1/events', { fieldSelector: 'type=Warning' }),
    );
    return events.filter(({ source, reportingInstance }) => (source?.host ?? reportingInstance) === node);
  }
}
