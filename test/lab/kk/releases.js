// What differs between the KubeKey releases that the stand-in can act as.

const COMMIT = '0'.repeat(40);
const flags = (strings, booleans) => ({
  ...Object.fromEntries(strings.map((name) => [name, { type: 'string', multiple: name === 'set' }])),
  ...Object.fromEntries(booleans.map((name) => [name, { type: 'boolean' }])),
});
const buildInfo = (version) =>
  `version.BuildInfo{Version:"${version}", GitCommit:"${COMMIT}", GitTreeState:"", GoVersion:"stand-in"}`;

const V1_FLAGS = {
  filename: { type: 'string', short: 'f' },
  yes: { type: 'boolean', short: 'y' },
  ...flags(['download-cmd'], ['skip-pull-images', 'debug']),
};
const V2_FLAGS = {
  ...V1_FLAGS,
  artifact: { type: 'string', short: 'a' },
  ...flags(['container-manager', 'namespace'], ['with-packages', 'ignore-err']),
};

/** `required` are the commands whose absence on any host stops the run. */
export const RELEASES = {
  1.1: {
    version: '1.1.1',
    banner: buildInfo('1.1.1'),
    flags: { ...V1_FLAGS, ...flags([], ['in-cluster']) },
    joinAttempts: 3,
    copiesAdminKubeconfig: true,
    required: ({ yes }) => (yes ? [] : ['conntrack']),
  },
  2.3: {
    version: '2.3.0',
    banner: buildInfo('2.3.0'),
    flags: { ...V2_FLAGS, ...flags([], ['in-cluster']) },
    joinAttempts: 5,
    copiesAdminKubeconfig: true,
    required: ({ yes, artifact }) => (yes || artifact ? [] : ['sudo', 'conntrack', 'socat']),
  },
  3.1: {
    version: '3.1.12',
    banner:
      `kk version: &version.Info{Major:"3", Minor:"1", GitVersion:"v3.1.12", GitCommit:"${COMMIT}", ` +
      'GitTreeState:"clean", BuildDate:"", GoVersion:"stand-in", Compiler:"gc", Platform:"linux/amd64"}',
    flags: { ...V2_FLAGS, ...flags([], ['skip-etcd']) },
    joinAttempts: 5,
    required: (options) => (options['with-packages'] ? [] : ['sudo', 'conntrack', 'socat']),
  },
  4: {
    version: '4.0.6',
    banner: JSON.stringify({ major: '4', minor: '0', gitVersion: 'v4.0.6', gitCommit: COMMIT, goVersion: 'stand-in' }),
    flags: {
      inventory: { type: 'string', short: 'i' },
      config: { type: 'string', short: 'c' },
      artifact: { type: 'string', short: 'a' },
      namespace: { type: 'string', short: 'n' },
      ...flags(['worker', 'control-plane', 'etcd', 'with-kubernetes', 'set', 'workdir'], ['override']),
    },
    joinAttempts: 1,
    required: () => [],
  },
};

export const SUPPORTED_KUBERNETES = ['v1.20.3', 'v1.31.4', 'v1.34.3'];
