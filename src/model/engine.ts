import type { NodejoinError } from './errors.js';
import type { HostFacts } from './facts.js';
import type { Candidate, EngineTraits, Peer } from './plan.js';
import type { Assessment, Problem } from './problem.js';
import type { Progress } from './session.js';
import type { EngineName } from './settings.js';

export interface Joiner extends Candidate {
  reference: Peer;
  /** The nodes whose pods worked before its join. */
  soundPeers?: string[];
  /** Those that the plan showed. */
  changes?: HostChange[];
  /** Its labels and taints include a dead Node's. */
  inherits?: boolean;
}

/** A change that an engine makes to a new host, and how to see that it has. */
export interface HostChange {
  id: string;
  summary: string;
  /** The values that `summary` puts into words. */
  parameters: object;
  isMade(facts: Pick<HostFacts, 'system' | 'units'>): boolean;
}

export interface HostWork {
  changes: HostChange[];
  /** The rest of what the join does to the host. */
  items: string[];
  /** The values that `items` and the engine's effects put into words. Consent compares these. */
  parameters: object;
}

export interface EngineCheck {
  /** About the cluster, the config or the bastion. An error here blocks every host. */
  cluster: Assessment;
  hosts: Map<string, Assessment>;
  /** What the join will do, above all to existing nodes, for the plan. */
  effects: string[];
}

export interface JoinResult {
  /** Hosts whose kubelet did not register, each with the cause. */
  failures: Map<string, NodejoinError>;
  /** Hosts that registered, and for which the engine then did not get to its end. They stay held. */
  unfinished: Map<string, NodejoinError>;
  /** What happened to the rest of the cluster. */
  problems: Problem[];
}

/** A way to turn a prepared, held host into a Node. The caller owns the hold, the operator's config and the undoing. */
export interface Engine {
  name: EngineName;
  traits: EngineTraits;
  /** It has steps after a kubelet registers, so `check` and `join` run again for a held host that missed them. */
  worksAfterRegistration: boolean;
  /** `getsRuntime`: a fix installs the runtime first. */
  workOn(host: Joiner, getsRuntime?: boolean): Promise<HostWork>;
  /** Changes nothing. */
  check(hosts: Joiner[]): Promise<EngineCheck>;
  /** Begins slow reading that `join` will need. Changes nothing. */
  readAhead?(hosts: Joiner[]): void;
  /** Judges by the Nodes, not by an exit code. One host's failure does not stop the others. */
  join(hosts: Joiner[], progress: Progress): Promise<JoinResult>;
  /** Puts the existing nodes right, if an earlier run's `join` for these hosts may have been cut off. */
  restore?(hosts: Joiner[]): Promise<Problem[]>;
  /** Whatever follows registration. It runs after `join`, and again for a host whose run was cut off. */
  finish(host: Joiner): Promise<Problem[]>;
}
