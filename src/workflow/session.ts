import { resolve } from 'node:path';
import { reachCluster } from '../cluster/access.js';
import { lockFile } from '../cluster/file-lock.js';
import { thisHolder } from '../cluster/holder.js';
import { notedTokens, revokeTokens, tokenNotesOf } from '../cluster/join-tokens.js';
import { takeLease, type HeldLease } from '../cluster/lease.js';
import { readNodes } from '../cluster/nodes.js';
import { isKnownCni } from '../cni/profiles.js';
import { readKubeKeyConfig } from '../kubekey-config/file.js';
import type { ClusterNode } from '../model/cluster.js';
import { readingHalf } from '../model/kube-api.js';
import type { Session } from '../model/session.js';
import type { Shell } from '../model/shell.js';
import { createConnections, type Connections } from '../ssh/connections.js';
import { earlyLogins } from './early-logins.js';
import { createFactStore } from './fact-store.js';
import type { Invocation } from './job.js';
import { chooseLogin, withLoginSource, type ChosenLogin } from './logins.js';
import { readFacts } from './read-facts.js';
import { ignoredKeys, unknownIds } from './slips.js';
import type { Workspace } from './workspace.js';

/** A session as commands see it. */
export interface OpenSession extends Session, Workspace {
  connections: Connections;
  loginOf(name: string): Promise<ChosenLogin>;
  /** The addresses of Nodes that `remove` has deleted, for the login that finishes the job. */
  formerAddresses: Map<string, string[]>;
  /** Hosts that take a dead Node's place, so that what is written of that name may be of the old machine. */
  successors: Set<string>;
  /** A host of this run is to be more than a worker, which kk cannot do safely. */
  hasVitalHosts?: boolean;
  /** The host through which the API is reached. Undefined for a kubeconfig, which may lead to any. */
  apiHost: string | undefined;
  /** From now on the API is reached through that control-plane host. */
  moveTo(name: string): Promise<void>;
  node(name: string): ClusterNode | undefined;
  refreshNodes(): Promise<void>;
  /** Puts a Node that was just written into the snapshot. */
  remember(node: ClusterNode | undefined): void;
  throughOutage: HeldLease['throughOutage'];
  /** Takes the cluster's Lease and the config's lock until the command ends, then reads both again. Once is enough. */
  lock(): Promise<void>;
}

/** The machines that a command is about to log in to, as far as the Nodes tell. */
export type Expected = (nodes: ClusterNode[]) => string[];

/** `named` are the hosts of the command line, to which its login flags apply. */
export async function openSession(
  { options, run, state, runner, operator, abort }: Invocation,
  workspace: Workspace,
  named: string[] = [],
  expected?: Expected,
): Promise<OpenSession> {
  state.tell(...unknownIds(options, workspace.playbook), ...ignoredKeys(workspace.config));
  const connections = createConnections({
    prompt: operator.ask,
    onNewHostKey: (notice) => operator.say(notice),
    log: (line) => run.log(line),
  });
  let apiRequests = (): number => 0;
  runner.defer(() => {
    run.log(`round trips: ${connections.roundTrips()} commands, ${apiRequests()} API requests`);
    return connections.close();
  });

  let nodeOf: (name: string) => ClusterNode | undefined = () => undefined;
  const logins = new Map<string, Promise<ChosenLogin>>();
  const formerAddresses = new Map<string, string[]>();
  function loginOf(name: string): Promise<ChosenLogin> {
    const flags = named.includes(name) ? options : undefined;
    const login =
      logins.get(name) ??
      chooseLogin(name, workspace, { flags, node: nodeOf(name), formerAddresses: formerAddresses.get(name) });
    logins.set(name, login);
    return login;
  }
  async function logIn(name: string): Promise<Shell> {
    const chosen = await loginOf(name);
    return connections
      .open(name, chosen.login)
      .catch((error: unknown) => Promise.reject(withLoginSource(error, chosen)));
  }
  const { shell, begin } = earlyLogins(logIn);
  function beginLogins(nodes: ClusterNode[]): void {
    nodeOf = (name) => nodes.find((node) => node.name === name);
    begin(expected?.(nodes) ?? []);
  }

  const kubeconfig = options.kubeconfig ?? workspace.inventory?.cluster.kubeconfig;
  const controlPlaneNames =
    workspace.config?.groups['control-plane'] ?? workspace.inventory?.cluster.controlPlane ?? workspace.wayIn ?? [];
  const { now, proxiedRequests, moveTo, ...access } = await runner.step({ title: 'Reading the cluster' }, () =>
    reachCluster(controlPlaneNames, shell, kubeconfig && resolve(kubeconfig), expected && beginLogins),
  );
  apiRequests = proxiedRequests;
  const { cluster, controlPlane } = access;
  state.subject = { cluster: workspace.config?.name ?? cluster.endpoint.host, playbook: workspace.playbook.source };
  const through = kubeconfig ? `with ${kubeconfig}` : `through kubectl on ${controlPlane.name}`;
  state.notes.add(
    `Kubernetes ${cluster.version} with ${isKnownCni(cluster.cni) ? cluster.cni.name : 'a CNI that nodejoin does not know'}, read ${through}.`,
  );

  const store = createFactStore(async (name, names) => readFacts(await shell(name), session.cluster, names));
  let locked: Promise<void> | undefined;

  async function lock(): Promise<void> {
    const holder = thisHolder(run.id);
    // Read first: should this run stall and lose the lock, its successor's tokens are not among these.
    const abandonedTokens = await notedTokens(tokenNotesOf(session));
    const lease = await takeLease(session.api, { holder, now, onLost: abort });
    runner.defer(lease.release);
    session.throughOutage = lease.throughOutage;
    if (session.config) {
      runner.defer(lockFile(session.config.path, holder));
      // The run that held the lock a moment ago may have changed all that was read.
      session.config = await readKubeKeyConfig(session.config.path, session.config.kkConfigPath);
    }
    state.tell(...(await revokeTokens(session, abandonedTokens)));
    store.forget();
    await session.refreshNodes();
  }

  const session: OpenSession = {
    ...workspace,
    ...access,
    api: options.check ? readingHalf(access.api) : access.api,
    run,
    connections,
    shell,
    loginOf,
    formerAddresses,
    successors: new Set(),
    node: (name) => session.cluster.nodes.find((node) => node.name === name),
    facts: store.facts,
    apiHost: kubeconfig ? undefined : access.controlPlane.name,
    async moveTo(name) {
      session.apiHost = name;
      session.controlPlane = await shell(name);
      moveTo(session.controlPlane);
    },
    async refreshNodes() {
      const nodes = await readNodes(session.api);
      session.cluster = { ...session.cluster, nodes };
    },
    remember(node) {
      if (!node) return;
      const others = session.cluster.nodes.filter(({ name }) => name !== node.name);
      session.cluster = { ...session.cluster, nodes: [...others, node] };
    },
    throughOutage: (work) => work(),
    lock: () => (locked ??= lock()),
  };
  nodeOf = (name) => session.node(name);
  return session;
}
