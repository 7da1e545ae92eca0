import { InvalidArgumentError, Option, type Command } from 'commander';

function repeatable(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    value,
  ]);
}

export function idList(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value, earlier: string[] | false | undefined) =>
    // --no-fix wins wherever it stands.
    earlier === false ? false : [...(earlier ?? []), ...value.split(',').filter(Boolean)],
  );
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > 65535)
    throw new InvalidArgumentError('A port is a number from 1 to 65535.');
  return Number(text);
}

function fingerprints(text: string, earlier: string[] = []): string[] {
  const fingerprint = /^SHA256:[A-Za-z0-9+/]{43}(?==?$)/.exec(text)?.[0];
  if (!fingerprint)
    throw new InvalidArgumentError('A fingerprint is SHA256: and 43 characters, as "ssh-keygen -lf" prints it.');
  return [...earlier, fingerprint];
}

/** Flags that several commands take, by the heading that they get in the help. */
const groups = {
  files: (): Option[] => [
    new Option(
      '-f, --config <file>',
      'the KubeKey file that lists the hosts (default: ./config-sample.yaml or ./inventory.yaml)',
    ),
    new Option('--kk-config <file>', "kk 4's second file, of kind Config"),
    new Option('-i, --inventory <file>', "nodejoin's inventory (default: ./nodejoin.yaml, if there is one)"),
  ],
  cluster: (): Option[] => [
    new Option('-p, --playbook <name|file>', 'default, kubesphere-devops, or your own file'),
    repeatable('--var <key=value>', 'a variable for smoke Jobs and hooks; repeatable'),
    new Option('--kubeconfig <file>', 'use kubectl on this machine, not on a control-plane host'),
  ],
  login: (): Option[] => [
    new Option('--address <address>', 'where SSH reaches the host'),
    new Option('--internal-address <ip>', "the Node's IP address"),
    new Option('--user <name>', 'the SSH user: root, or one with sudo'),
    new Option('--port <port>', 'the SSH port').argParser(port),
    new Option('--identity <file>', 'the SSH private key'),
  ],
  hostKey: (): Option[] => [
    new Option('--host-key <fingerprint>', "the host's SSH key, as SHA256:...; one for each host").argParser(
      fingerprints,
    ),
  ],
  node: (): Option[] => [
    repeatable('--label <key=value>', 'a label for the Node; repeatable'),
    repeatable('--taint <key=value:effect>', 'a taint for the Node; repeatable'),
    new Option('--role <role>', 'only worker is supported').hideHelp(),
  ],
  join: (): Option[] => [
    new Option('--engine <engine>', 'what joins the host (default: kubekey)').choices(['kubekey', 'kubeadm']),
    new Option('--kk <file>', 'the kk binary (default: ./kk, then the PATH); arguments after -- go to it'),
    new Option('--isolate', 'keep kk away from the existing workers (the default)'),
    new Option('--no-isolate', 'let kk set up the existing workers again'),
    new Option('--timeout <duration>', "the time limit for kk's run, such as 45m (default: 30m)"),
  ],
  fixes: (): Option[] => [
    idList('--fix <id>', 'also apply this opt-in fix; repeatable'),
    new Option('--no-fix', 'fix and clean nothing'),
    idList('--skip <id>', 'treat this error as a warning, and leave it unfixed; repeatable'),
  ],
  output: (): Option[] => [
    new Option('--json', 'print one JSON document on stdout'),
    new Option('--junit <file>', 'also write findings and probes as JUnit XML'),
    new Option('--verbose', 'show every detail'),
  ],
};

export type FlagGroup = keyof typeof groups;

const headings: Record<FlagGroup, string> = {
  files: 'Cluster:',
  cluster: 'Cluster:',
  login: 'Host:',
  hostKey: 'Host:',
  node: 'Host:',
  join: 'Joining:',
  fixes: 'Fixing:',
  output: 'Output:',
};

export function addFlags(command: Command, names: FlagGroup[]): void {
  // With no cluster to reach, a command only writes a login down, and meets no host key.
  const logsIn = names.includes('login') && names.includes('cluster');
  for (const name of logsIn ? [...names, 'hostKey' as const] : names) {
    for (const option of groups[name]()) command.addOption(option.helpGroup(headings[name]));
  }
}
