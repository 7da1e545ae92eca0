// All that nodejoin may know of a CNI. A `string` pattern matches a whole name.
import type { FindingId } from '../findings/catalogue.js';
import type { SavedTable } from '../firewall/iptables.js';
import type { Cni, Transport } from '../model/cluster.js';
import type { Fact } from '../model/fact.js';
import type { Link } from '../model/facts.js';
import type { Leftover } from '../model/leftovers.js';

export type Ipam = Pick<Cni, 'ipam' | 'pools' | 'freeBlocks'>;

/** Reads a CNI's settings from its DaemonSet, its ConfigMaps and its own kinds. */
export interface CniSource {
  env: (name: string) => string | undefined;
  flag: (name: string) => string | undefined;
  config: (name: string) => Record<string, string>;
  parsed: (text: string | undefined) => object;
  list: <T>(kind: string) => Fact<T[]>;
  /** The ranges that Kubernetes itself hands to Nodes. */
  nodeIpam: Ipam;
}

/** A host's links that have an address, and those among them that lead to an address or by default. */
export type HostLinks = { links: Link[]; toward: (address?: string) => Link[] };

export type LeftoverFinding = Extract<FindingId, `stale-${string}`>;

/** What a part of a node leaves on a host. Patterns of chains and rules also run in awk, so they keep to POSIX syntax. */
export interface Traces {
  /** Where its links, routes and state files are reported, if not as `stale-bridge`. */
  finding?: LeftoverFinding;
  /** For a finding of its own, which with `datapath` takes in its links and rules. What `breaks` makes it an error. */
  wording?: { what: string; breaks: (leftover: Leftover) => boolean; datapath?: boolean };
  /** How its file in /etc/cni/net.d is known: by the name it usually has, by other names, or by its plugin. */
  config?: { file: string; otherFiles?: string; plugin: string };
  /** Names of its CNI networks, under which the plugins keep leases, results and host-port rules. */
  networks?: string[];
  /** Shell patterns. */
  paths?: string[];
  /** The file that holds its name for the host, those that hold its keys, and its pinned BPF objects. */
  nameFile?: string;
  keys?: string[];
  pins?: string[];
  links?: string;
  /** Its programs, units and containers where it runs without Kubernetes. With one of them there, all of it is in use. */
  daemons?: string[];
  /** Links and paths that it shares with other software. They are its own only beside another trace of it. */
  shared?: { links?: string; paths?: string[]; rules?: string; unlessHostRuns?: string };
  /** Where even then a link's name is no proof. */
  madeLink?: (link: Link, links: Link[]) => boolean;
  /** A link that the kernel will not delete, from which only pod addresses are taken. */
  tunnel?: string;
  /** Routing protocols of the routes to pod ranges that outlast its links; `boot` is the kernel's default. */
  routeProtocols?: string[];
  routingRules?: string;
  mounts?: string[];
  ipsets?: string;
  chains?: string;
  /** Its rules in other owners' chains, besides jumps to its own. It matches any part of a rule. */
  rules?: string;
  nftTables?: string[];
}

export interface CniProfile {
  name: string;
  title: string;
  /** The name of its DaemonSet, and of others that each node needs. */
  daemonSet?: RegExp;
  companions?: RegExp;
  /** It is the cluster's CNI only where no other runs. */
  yields?: boolean;
  /** API paths of its own kinds, by the name that `list` takes. */
  kinds?: Record<string, string>;
  read(source: CniSource): Omit<Cni, 'name' | 'version'>;
  traces: Traces;
  /** A link on which the host meets its pods' packets, and whether that is a bridge. */
  podLink: string;
  bridged?: boolean;
  /** What NetworkManager must leave alone. The first shows whether it was told to. */
  unmanagedLinks?: string[];
  /** The TCP ports that it binds, besides those of its transports. */
  ports?: { port: number; address?: string }[];
  /** Its DaemonSet installs the plugins whose names start with its own. */
  bringsPlugins?: boolean;
  /** It may add no rule that accepts its pods' packets. */
  obeysForwardPolicy?: boolean;
  pluginCallsApi?: boolean;
  needsUniqueMachineId?: boolean;
  /** The keys of the labels and taints that it puts on Nodes. */
  marks?: string;
  /** The annotation in which a Node announces its end of the tunnel. */
  addressNote?: string;
  /** The link whose MAC a Node announces, and that MAC. */
  vtep?: { link: RegExp; mac(annotations: Record<string, string>): string | undefined };
  /** The links among which `Cni.addressDetection` chooses; undefined where it goes by the Node's address. */
  detection?: { byDefault: string; choices(method: string, value: string, host: HostLinks): Link[] | undefined };
  /** Its nodes drop tunnel packets from other hosts: by a rule that counts them or, with these pins or table, unseen. */
  strangers?: { chain: string; rule(transport: Transport): string | undefined; pins: string; nftTable: string };
  kernelFloor?(version: string, kernel: string): string | undefined;
  /** How ill it takes a mode of reverse-path filtering. With an error it does not start. */
  rpFilter?(mode: string, version: string | undefined): 'error' | 'warning' | undefined;
  /** The kernel from which sets can have a revision that its own ipset cannot read. `ipvsProxy` is kube-proxy's version. */
  unreadableSets?: (version: string, ipvsProxy?: string) => { fromKernel: string; madeByProxy: boolean } | undefined;
  /** It sets a Node up only by the addresses that it first sees there, and then writes this annotation. */
  firstSightNote?: string;
  /** Its BGP daemon: BIRD's control sockets on a node, and how its pod says that it has no session. */
  bgp?: { sockets: string[]; complaint: RegExp };
  /** The network policies that a node's rules apply to the pod behind a link. Without this, Kubernetes' own are read. */
  policiesOn?: (tables: SavedTable[], podLink: string) => string[];
  ignoresPolicies?: boolean;
  /** What its agent or its plugin says of faults that are its own kind's. */
  refusals?: Refusal[];
}

/** A fault that names itself, in an event of the probe pod or in the log of the CNI's. */
export interface Refusal {
  id: FindingId;
  pattern: RegExp;
  onlyAsLastWord?: true;
  /** Completes a sentence that starts with the node's name. */
  what: string;
  step: string;
}
