import type { ClusterNode } from '../model/cluster.js';
import { messageOf } from '../model/errors.js';
import { groupBy, unique } from '../util/collections.js';
import { troubleOf } from './node-pods.js';
import type { Sandbox, Site } from './pods/site.js';
import type { Verification } from './verification.js';

/** A node under verification. */
export interface Subject {
  name: string;
  site: Site;
  peers: Peers;
}

const everyPeerUpTo = 20;
const leastSample = 8;
const startMs = 12_000;

/** The first few, and the first of each subnet: what parts nodes mostly parts whole subnets. A Node tells no prefix length. */
function sampleOf(names: string[], subnets: Map<string, string>): string[] {
  const ofSubnets = [...groupBy(names, (name) => subnets.get(name)).values()].flatMap((same) => same.slice(0, 1));
  return unique([...names.slice(0, leastSample), ...ofSubnets]);
}

/**
 * Gives each node's peers: its reference first, then workers in service, then the control plane, whose connection is
 * busy with kubectl. Nodes that are in doubt themselves come last.
 */
export function peerChooser(nodes: ClusterNode[], inDoubt: string[]): (node?: string, reference?: string) => string[] {
  const doubted = new Set(inDoubt);
  const rank = ({ name, unschedulable, controlPlane }: ClusterNode): number =>
    4 * Number(doubted.has(name)) + 2 * Number(unschedulable) + Number(controlPlane);
  const healthy = nodes
    .filter(({ ready, hold, labels }) => ready && !hold && labels['kubernetes.io/os'] !== 'windows')
    .sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name))
    .map(({ name }) => name);
  const subnets = new Map(
    nodes.map(({ name, addresses: [address = ''] }) => [name, address.replace(/[.:][^.:]*$/, '')]),
  );
  return (node, reference) => {
    const others = unique([...(reference ? [reference] : []), ...healthy]).filter((name) => name !== node);
    return nodes.length > everyPeerUpTo ? sampleOf(others, subnets) : others;
  };
}

/** The healthy nodes that one node is tried against. Trouble on a peer only takes that peer out. */
export class Peers {
  private readonly sites: Site[];
  private readonly lost = new Map<Site, string>();

  constructor(
    private readonly verification: Verification,
    readonly names: string[],
  ) {
    this.sites = names.map((name) => verification.site(name));
    for (const site of this.sites) site.start().catch(() => undefined);
  }

  /** Why peers were left out. */
  get troubles(): string[] {
    return [...this.lost].map(([site, reason]) => `${site.node}: ${reason}`);
  }

  /** The first few that can be logged in to. */
  async witnesses(most: number): Promise<Site[]> {
    const found: Site[] = [];
    for (const site of this.names.map((name) => this.verification.site(name))) {
      if (found.length < most && (await site.shell().catch(() => undefined))) found.push(site);
    }
    return found;
  }

  /** A second probe pod on that node. */
  async sibling(node: string): Promise<Sandbox | undefined> {
    return (await this.sandboxOf(this.verification.site(node, 1)))[0];
  }

  private async sandboxOf(site: Site): Promise<Sandbox[]> {
    const lose = (error: unknown): void => {
      this.verification.signal.throwIfAborted();
      this.lost.set(site, messageOf(error));
    };
    try {
      const sandbox = await site.sandbox(() => site.placedAt + startMs * this.verification.patience);
      if (!sandbox) throw new Error(`its probe pod does not run (${site.pod ? troubleOf(site.pod) : 'gone'})`);
      this.lost.delete(site);
      // An exchange that cannot be sent at all is the peer's failure, not the path's.
      const from: Sandbox['from'] = (exchange) =>
        sandbox.from(exchange).catch((error: unknown) => {
          lose(error);
          this.sites.splice(0, Infinity, ...this.sites.filter((other) => other !== site));
          return { ending: 'error', note: messageOf(error), bytes: Buffer.alloc(0) };
        });
      return [{ ...sandbox, from }];
    } catch (error) {
      lose(error);
      return [];
    }
  }

  /** The peers whose probe pods run, the reference first. */
  async sandboxes(): Promise<Sandbox[]> {
    return (await Promise.all(this.sites.map((site) => this.sandboxOf(site)))).flat();
  }
}
