import type { RuntimeInstall } from '../../model/facts.js';
import { unique } from '../../util/collections.js';
import { atLeast } from '../../util/versions.js';

export type Settings = Record<string, unknown>;

// What suits any node. The rest of daemon.json may name the reference's own disks, addresses, keys or GPUs.
const portableKeys = [
  ...['log-driver', 'log-opts', 'log-level', 'data-root', 'live-restore', 'default-ulimits', 'features', 'proxies'],
  ...['bip', 'bridge', 'default-address-pools', 'iptables', 'ip-masq', 'mtu', 'dns', 'dns-search', 'dns-opts'],
  ...['max-concurrent-downloads', 'max-concurrent-uploads'],
];

/** dockerd refuses to start when one of these is both a flag and a key of daemon.json. */
export const movedFlags = /\s--(exec-opt|registry-mirror|insecure-registry)[= ]["']?([^\s"']+)["']?/g;

function entriesOf(settings: Settings, key: string, flags: string, flag: string): string[] {
  const inFlags = [...flags.matchAll(movedFlags)].flatMap(([, name, value = '']) => (name === flag ? value : []));
  return [...(Array.isArray(settings[key]) ? (settings[key] as string[]) : []), ...inFlags];
}

interface Side {
  settings: Settings;
  flags: string;
}

export interface DockerRelease {
  /** The one that the host will have. */
  version?: string;
  /** Where the reference's Docker keeps its images. */
  peersStore?: RuntimeInstall['imageStore'];
}

/** Docker 29 refuses old clients such as cri-dockerd, and a fresh install keeps its images in containerd. */
function keepOldDefaults(
  result: Settings,
  reference: Settings,
  isNew: boolean,
  { version = '', peersStore }: DockerRelease,
): void {
  if (!atLeast(version, '29.0')) return;
  if (reference['min-api-version']) result['min-api-version'] ??= reference['min-api-version'];
  if (isNew && peersStore === 'own')
    result.features = { 'containerd-snapshotter': false, ...(result.features as Settings) };
}

/** The host's daemon.json with the reference's registries and this cgroup driver. A new Docker also gets the rest. */
export function dockerSettings(
  host: Side & { isNew: boolean },
  reference: Side,
  cgroupDriver?: string,
  release: DockerRelease = {},
): Settings {
  const inherited = Object.entries(reference.settings).filter(([key]) => host.isNew && portableKeys.includes(key));
  const result: Settings = { ...Object.fromEntries(inherited), ...host.settings };
  keepOldDefaults(result, reference.settings, host.isNew, release);
  for (const [key, flag] of [
    ['registry-mirrors', 'registry-mirror'],
    ['insecure-registries', 'insecure-registry'],
  ] as const) {
    const entries = unique([host, reference].flatMap((side) => entriesOf(side.settings, key, side.flags, flag)));
    if (entries.length > 0) result[key] = entries;
  }
  const execOptions = entriesOf(host.settings, 'exec-opts', host.flags, 'exec-opt');
  const options = cgroupDriver
    ? [
        ...execOptions.filter((option) => !option.startsWith('native.cgroupdriver')),
        `native.cgroupdriver=${cgroupDriver}`,
      ]
    : execOptions;
  if (options.length > 0) result['exec-opts'] = options;
  return result;
}
