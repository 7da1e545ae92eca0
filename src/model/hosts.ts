/** The most nodes that Kubernetes supports in one cluster. */
export const mostHosts = 5000;

export const nodeRoles = ['control-plane', 'etcd', 'worker'] as const;
export type NodeRole = (typeof nodeRoles)[number];

/** Whether the cluster itself depends on a host with these roles. */
export const isVital = (roles: readonly string[] = []): boolean =>
  roles.includes('control-plane') || roles.includes('etcd');

export interface Taint {
  key: string;
  value?: string;
  effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
}

/** A Node holds one taint for each key and effect, whatever its value. */
export const sameTaint = (a: Taint, b: { key: string; effect: string }): boolean =>
  a.key === b.key && a.effect === b.effect;

/** How to log in. What is left out comes from `~/.ssh/config`, then from SSH's defaults. */
export interface Login {
  /** An IP address, a DNS name or an alias in `~/.ssh/config`. */
  address: string;
  /** The name in `~/.ssh/config` that `address` came from, whose other settings still apply. */
  alias?: string;
  port?: number;
  user?: string;
  /** For SSH and for sudo. */
  password?: string;
  /** The password was given for other machines, so it goes only to a host key that somebody has confirmed. */
  passwordBorrowed?: boolean;
  /** Fingerprints (`SHA256:...`), of which the host's key must have one. */
  hostKeys?: string[];
  identityFile?: string;
  /** The key itself, as KubeKey configs may hold it. */
  privateKey?: string;
  passphrase?: string;
}

/** A command as another program's SSH client sends it. */
export interface PlainCommand {
  line: string;
  env?: Record<string, string>;
}

/** A machine to add, with everything from flags, inventory, playbook and config merged. */
export interface HostSpec {
  name: string;
  /** With the real address, port and user filled in, so that kk can be given the same. */
  login: Required<Pick<Login, 'address' | 'port' | 'user'>> & Login;
  /** Only a password that the KubeKey config already holds may be written there again. */
  passwordInConfig: boolean;
  /** The host's key, where `login` lacks a borrowed password because nobody has confirmed that key. */
  unconfirmedKey?: string;
  /** The login leads to the machine that nodejoin runs on. */
  isBastion?: boolean;
  /** The Node's IP address. */
  internalAddress: string;
  /** On a dual-stack cluster, the Node's IPv6 address. */
  internalAddressV6?: string;
  /** Left out for a plain worker. */
  roles?: NodeRole[];
  labels: Record<string, string>;
  taints: Taint[];
}
