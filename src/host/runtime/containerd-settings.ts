import type { Settings } from './docker-settings.js';

interface Wanted {
  cgroupDriver: string | undefined;
  sandboxImage: string | null;
  /** The host had no containerd, so it has no data whose place must be kept. */
  isNew: boolean;
}

const criPlugin = /(^|\.)cri(\.|$)/;

function isTable(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The table at this path, made if need be. */
function tableAt(settings: Settings, ...path: string[]): Settings {
  return path.reduce((table, key) => (isTable(table[key]) ? table[key] : (table[key] = {})), settings);
}

function merged(base: Settings, over: Settings): Settings {
  const result = { ...base };
  for (const [key, value] of Object.entries(over)) {
    result[key] = isTable(value) ? merged(isTable(base[key]) ? base[key] : {}, value) : value;
  }
  return result;
}

function versionOf(settings: Settings): number | undefined {
  return Number(settings.version) || (isTable(settings.plugins) ? 1 : undefined);
}

/** Each version of the file keeps the CRI's settings somewhere else. */
function criOf(settings: Settings, version: number): { images: Settings; runtime: Settings } {
  const whole = version === 1 ? 'cri' : 'io.containerd.grpc.v1.cri';
  const table = (part: string): Settings =>
    tableAt(settings, 'plugins', version >= 3 ? `io.containerd.cri.v1.${part}` : whole);
  return { images: table('images'), runtime: table('runtime') };
}

/** A file with one that it imports. Of an import in another version of the format, only the registries carry over. */
export function withImport(base: Settings, imported: Settings): Settings {
  const version = versionOf(base);
  const theirs = Number(imported.version);
  if (!version || !theirs || theirs === version) return merged(base, imported);
  const result = merged({}, base);
  const { images } = criOf(result, version);
  images.registry = merged(tableAt(images, 'registry'), tableAt(criOf(imported, theirs).images, 'registry'));
  return result;
}

/** The reference's CRI settings, without what only that machine has: its address, keys, storage and extra runtimes. */
function portable(reference: Settings, version: number): Settings {
  const plugins = Object.entries(isTable(reference.plugins) ? reference.plugins : {});
  const result = merged({}, { plugins: Object.fromEntries(plugins.filter(([name]) => criPlugin.test(name))) });
  const { images, runtime } = criOf(result, version);
  for (const table of Object.values(tableAt(result, 'plugins')).filter(isTable)) {
    for (const key of ['stream_server_address', 'enable_tls_streaming', 'x509_key_pair_streaming']) delete table[key];
  }
  const containerd = tableAt(runtime, 'containerd');
  const runc = tableAt(containerd, 'runtimes', 'runc');
  delete tableAt(runc, 'options').BinaryName;
  delete runc.base_runtime_spec;
  delete images.snapshotter;
  delete containerd.snapshotter;
  delete containerd.default_runtime_name;
  containerd.runtimes = { runc };
  const { configs } = tableAt(images, 'registry');
  for (const { tls } of Object.values(isTable(configs) ? configs : {}).filter(isTable)) {
    if (isTable(tls)) for (const key of ['cert_file', 'key_file']) delete tls[key];
  }
  return result;
}

function setDriver(settings: Settings, version: number, driver: string): void {
  if (version > 1) settings.version = version;
  const { runtime } = criOf(settings, version);
  delete runtime.systemd_cgroup;
  const runc = tableAt(runtime, 'containerd', 'runtimes', 'runc');
  runc.runtime_type ||= 'io.containerd.runc.v2';
  tableAt(runc, 'options').SystemdCgroup = driver === 'systemd';
}

export function containerdSettings(host: Settings, reference: Settings | undefined, wanted: Wanted): Settings {
  const result = reference ? likeReference(host, reference, wanted) : merged({}, host);
  if (wanted.cgroupDriver) setDriver(result, versionOf(result) ?? 2, wanted.cgroupDriver);
  return result;
}

/** The host's config.toml over the reference's, except for what a node must share with its cluster. */
function likeReference(host: Settings, reference: Settings, wanted: Wanted): Settings {
  const version = versionOf(reference) ?? Math.min(versionOf(host) ?? 2, 2);
  // Plugin settings of another version of the file would be ignored or refused.
  const own = (versionOf(host) ?? version) === version ? host : { ...host, plugins: {} };
  const theirs = portable(reference, version);
  const result = merged(theirs, own);
  if (version > 1) result.version = version;
  else delete result.version;
  if (wanted.isNew && reference.root) result.root ??= reference.root;
  if (Array.isArray(result.disabled_plugins)) {
    result.disabled_plugins = (result.disabled_plugins as string[]).filter((name) => !criPlugin.test(name));
  }

  const { images, runtime } = criOf(result, version);
  const peer = criOf(theirs, version);
  if (wanted.sandboxImage && version >= 3) tableAt(images, 'pinned_images').sandbox = wanted.sandboxImage;
  else if (wanted.sandboxImage) images.sandbox_image = wanted.sandboxImage;
  // Debian's own file looks for plugins in /usr/lib/cni, where no CNI's DaemonSet puts them.
  runtime.cni = tableAt(peer.runtime, 'cni');

  // containerd takes either a folder of registries or tables of them, and refuses both together.
  const [registry, peerRegistry] = [tableAt(images, 'registry'), tableAt(peer.images, 'registry')];
  const hasTables = (table: Settings): boolean =>
    [table.mirrors, table.configs].some((entries) => isTable(entries) && Object.keys(entries).length > 0);
  // Left out, it has a default in 2.2.0 and 2.2.1 that clashes with the tables.
  const isStated = [registry, peerRegistry].some((table) => 'config_path' in table);
  registry.config_path ||= peerRegistry.config_path ?? '';
  if (registry.config_path && hasTables(registry) && (peerRegistry.config_path || hasTables(peerRegistry))) {
    images.registry = peerRegistry;
  } else if (!isStated) {
    delete registry.config_path;
  }
  return result;
}
