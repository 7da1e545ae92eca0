import type { LeftoverFinding } from '../cni/profile.js';
import { nftTables } from '../firewall/nftables.js';
import type { ClusterSnapshot } from '../model/cluster.js';
import { need } from '../model/fact.js';
import type { CniConfigFile, HostFacts } from '../model/facts.js';
import type { HostSpec } from '../model/hosts.js';
import type { Leftover, LeftoverTarget } from '../model/leftovers.js';
import { certificatesOf, isAdmin, isIssuedBy } from '../util/certificates.js';
import { unique } from '../util/collections.js';
import { isNamed } from '../util/text.js';
import { type Component, components } from './components.js';
import { ownedRules, setsInUse } from './iptables.js';
import { isAtOrBelow, kubeletMounts } from './mounts.js';
import {
  isLifeline,
  linkRemoval,
  podRanges,
  podRoutes,
  proxyServers,
  routeRemoval,
  tunnelAddresses,
} from './network.js';

export interface ObservedHost {
  spec: HostSpec;
  facts: HostFacts;
}

export interface Survey {
  removable: { finding: LeftoverFinding; leftover: Leftover }[];
  /** What has a component's name but must stay, each with the reason. */
  spared: { finding: LeftoverFinding; leftover: Leftover; reason: string }[];
}

const configFolder = '/etc/cni/net.d/';

export function ownerOf({ file, plugins }: Pick<CniConfigFile, 'file' | 'plugins'>): Component | undefined {
  return components.find(
    ({ config }) =>
      config && (file === config.file || isNamed(file, config.otherFiles) || plugins[0] === config.plugin),
  );
}

export function matchesGlob(path: string, glob: string): boolean {
  return isNamed(path, glob.replaceAll('.', '\\.').replaceAll('*', '[^/]*'));
}

function findingOf(component: Component, target: LeftoverTarget): LeftoverFinding {
  if (target.kind === 'path' && target.path.startsWith(configFolder)) return 'stale-cni-conf';
  if (target.kind === 'path' && target.path.startsWith('/var/lib/cni/')) return 'stale-ipam';
  if (component.wording?.datapath) return component.finding;
  if (['iptables', 'ipset', 'nft-table'].includes(target.kind)) return 'stale-proxy-rules';
  const carriesPackets = ['link', 'address', 'route'].includes(target.kind);
  return carriesPackets && component.config ? 'stale-bridge' : component.finding;
}

/** Everything on the host with a component's names. `shared` adds the names that other software uses too. */
function tracesOf(
  component: Component,
  { facts }: ObservedHost,
  cluster: ClusterSnapshot,
  shared: boolean,
): LeftoverTarget[] {
  const [leftovers, network, firewall] = [need(facts.leftovers), need(facts.network), need(facts.firewall)];
  const also = shared ? component.shared : undefined;
  const globs = [...(component.paths ?? []), ...(also?.paths ?? [])];
  const isOwnConfig = (path: string): boolean => {
    const file = path.slice(configFolder.length);
    const plugins = need(facts.cniConfigs).find((config) => config.file === file)?.plugins ?? [];
    return path.startsWith(configFolder) && ownerOf({ file, plugins }) === component;
  };
  const ranges = podRanges(cluster);
  const routes = shared ? podRoutes(component, network, ranges, leftovers.hostDaemons.includes('bird')) : [];

  return [
    ...network.links
      .filter(({ name }) => isNamed(name, component.links) || isNamed(name, also?.links))
      .filter((link) => component.madeLink?.(link, network.links) ?? true)
      .flatMap((link) => linkRemoval(link, network)),
    ...tunnelAddresses(component, network, ranges),
    ...routes.map(routeRemoval),
    ...leftovers.routingRules
      .filter(({ text }) => shared && isNamed(text, component.routingRules))
      .map((rule) => ({ kind: 'routing-rule', ...rule }) as const),
    ...ownedRules(firewall, component, shared),
    ...nftTables(firewall.nftables)
      .filter(({ name }) => component.nftTables?.includes(name))
      .map(({ family, name }) => ({ kind: 'nft-table', family, name }) as const),
    ...(leftovers.ipsets ?? [...setsInUse(firewall, [])])
      .filter((name) => isNamed(name, component.ipsets))
      .map((name) => ({ kind: 'ipset', name }) as const),
    ...need(facts.mounts)
      .filter(({ target, type }) => type === 'cgroup2' && component.mounts?.includes(target))
      .map(({ target }) => ({ kind: 'mount', path: target }) as const),
    ...leftovers.paths
      .filter(({ path, packaged }) => !packaged && (globs.some((glob) => matchesGlob(path, glob)) || isOwnConfig(path)))
      .map(({ path }) => ({ kind: 'path', path }) as const),
  ];
}

/** The kubelet itself, its containers and their tmpfs mounts. */
function runningParts(facts: HostFacts): LeftoverTarget[] {
  const { kubeletRunning, credentials } = need(facts.membership);
  const { containers, kubeletFolders, filledVolumes } = need(facts.leftovers);
  const { disposable } = kubeletMounts(need(facts.mounts), kubeletFolders);
  return [
    ...(kubeletRunning || credentials ? [{ kind: 'kubelet' } as const] : []),
    ...unique(containers.map(({ runtime }) => runtime)).map((runtime) => ({
      kind: 'containers' as const,
      runtime,
      names: containers.filter((container) => container.runtime === runtime).map(({ name }) => name),
      keptVolumes: runtime === 'docker' ? filledVolumes : [],
    })),
    ...unique(disposable.map(({ target }) => target)).map((path) => ({ kind: 'mount', path }) as const),
  ];
}

/** The admin kubeconfig that kk copies to workers, and kubelets' keys that an earlier cleaning kept. */
function strayCredentials(facts: HostFacts, { caCertificate }: ClusterSnapshot, isBastion = false): LeftoverTarget[] {
  return need(facts.leftovers).clientCertificates.flatMap(({ place, path, certificate }): LeftoverTarget[] => {
    const own = certificatesOf(certificate).filter((one) => isIssuedBy(one, caCertificate));
    if (place === 'backup') return own.length > 0 ? [{ kind: 'backed-up-key', path }] : [];
    return own.some(isAdmin) && !isBastion ? [{ kind: 'admin-kubeconfig', path }] : [];
  });
}

/** The daemon by which a host runs a component for itself, with no Kubernetes. */
export function standaloneDaemon(name: string, facts: HostFacts): string | undefined {
  const { hostDaemons } = need(facts.leftovers);
  return components.find((component) => component.name === name)?.daemons?.find((one) => hostDaemons.includes(one));
}

function reasonToSpare(
  target: LeftoverTarget,
  { spec, facts }: ObservedHost,
  all: LeftoverTarget[],
  busySets: Set<string>,
): string | undefined {
  const [leftovers, network] = [need(facts.leftovers), need(facts.network)];
  if (target.kind === 'ipset' && !leftovers.ipsets) return 'can be removed only once the host has ipset';
  if (target.kind === 'ipset' && busySets.has(target.name)) return "is used by another owner's rule";
  if (target.kind === 'path') {
    const real = leftovers.paths.find(({ path }) => path === target.path)?.real ?? target.path;
    const mount = need(facts.mounts).find(
      (mount) =>
        isAtOrBelow(mount.target, real) && !all.some((item) => item.kind === 'mount' && item.path === mount.target),
    );
    return mount && `has a mount on ${mount.target}`;
  }
  if (target.kind !== 'link' && target.kind !== 'address') return undefined;

  const name = target.kind === 'link' ? target.name : target.link;
  const master = network.links.find((link) => link.name === name)?.master;
  for (const link of network.links.filter((link) => link.name === name || link.name === master)) {
    if (isLifeline(link, network, spec)) return "carries the host's own traffic";
    // Podman 1 and containerd's sample network also call their bridge cni0.
    const claim = leftovers.configuredBridges.find(({ file, bridge }) => {
      const plugins = need(facts.cniConfigs).find((config) => config.file === file)?.plugins ?? [];
      return bridge === link.name && !ownerOf({ file, plugins });
    });
    if (claim) return `belongs to the network in ${configFolder}${claim.file}`;
  }
  return undefined;
}

export function isEmptyFolder(target: LeftoverTarget, facts: HostFacts): boolean {
  return (
    target.kind === 'path' && need(facts.leftovers).paths.some(({ path, isEmpty }) => path === target.path && isEmpty)
  );
}

/** Sorts what is on a host by the catalogue. It throws UnknownFact rather than work from part of the picture. */
export function survey(host: ObservedHost, cluster: ClusterSnapshot): Survey {
  const { facts } = host;
  const found = components.flatMap((component) => {
    const traces = tracesOf(component, host, cluster, false);
    // kk makes some of a CNI's folders on every host, whichever CNI the cluster has.
    const sure = traces.every((target) => isEmptyFolder(target, facts)) ? [] : traces;
    const hostOwnsShared = need(facts.leftovers).hostDaemons.includes(component.shared?.unlessHostRuns ?? '');
    const targets = [
      ...(component.name === 'kubelet'
        ? [...runningParts(facts), ...strayCredentials(facts, cluster, host.spec.isBastion)]
        : []),
      ...(component.name === 'kube-proxy' ? proxyServers(need(facts.leftovers), need(facts.network), cluster) : []),
      ...(sure.length > 0 && !hostOwnsShared ? tracesOf(component, host, cluster, true) : sure),
    ];
    return targets.map((target) => ({
      finding: findingOf(component, target),
      leftover: { ...target, component: component.name },
    }));
  });

  const all = found.map(({ leftover }) => leftover).filter(({ component }) => !standaloneDaemon(component, facts));
  const busySets = setsInUse(need(facts.firewall), all);
  const result: Survey = { removable: [], spared: [] };
  for (const item of found) {
    const daemon = standaloneDaemon(item.leftover.component, facts);
    const reason = daemon ? `is in use by the host's own ${daemon}` : reasonToSpare(item.leftover, host, all, busySets);
    if (reason) result.spared.push({ ...item, reason });
    else result.removable.push(item);
  }
  return result;
}
