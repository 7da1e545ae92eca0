import type { ClusterSnapshot } from './cluster.js';
import type { FactName, HostFacts } from './facts.js';
import type { KubeApi } from './kube-api.js';
import type { KubeKeyConfig } from './kubekey.js';
import type { Playbook } from './settings.js';
import type { Shell } from './shell.js';

/** Says what is going on right now, in one line, and for which host if it is not for all. */
export type Progress = (line: string, host?: string) => void;

/** One invocation: its private folder, its journal and its signals. */
export interface Run {
  id: string;
  /** Holds every run's folder. */
  stateFolder: string;
  /** The path for a file of this run, in a private folder that this makes. */
  file(name: string): string;
  /** Writes a line to the journal, secrets removed. Never throws. */
  log: (line: string) => void;
  /** The first Ctrl-C, or a lock about to lapse: start nothing new, and tidy up. */
  stop: AbortSignal;
  /** The second Ctrl-C: end what is running, kk included. */
  kill: AbortSignal;
}

/** A run's open view of one cluster. */
export interface Session {
  run: Run;
  playbook: Playbook;
  config: KubeKeyConfig | undefined;
  api: KubeApi;
  /** The latest snapshot. */
  cluster: ClusterSnapshot;
  /** The control-plane host that answered; its shell's name is its Node's. */
  controlPlane: Shell;
  /** The one connection to a node, a host of the config or a host of this run. Rejects with a `ssh-*` or `sudo-*` code. */
  shell(name: string): Promise<Shell>;
  /** That machine's facts, or `only` some. Each is read once, unless `fresh` is set. */
  facts<Name extends FactName = FactName>(
    name: string,
    options?: { fresh?: boolean; only?: readonly Name[] },
  ): Promise<Pick<HostFacts, Name>>;
}
