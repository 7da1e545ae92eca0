import { basename } from 'node:path/posix';
import { profiles } from '../../cni/profiles.js';
import { blocksOf } from '../../host/facts/blocks.js';
import { readLayout, type Layout } from '../../host/runtime/layout.js';
import { mustRun, type Shell } from '../../model/shell.js';
import show from '../../transfer/show.sh';
import { shownFiles, type ShownFile } from '../../transfer/text-files.js';
import { unique } from '../../util/collections.js';
import { linesOf } from '../../util/text.js';
import { holdDropIn } from '../kubelet-hold.js';
import script from './survey.sh';

/** What a reference node has that a new one needs. */
export interface Blueprint {
  node: string;
  /** Each with the place where KubeKey puts it. */
  programs: { from: string; to: string }[];
  /** Units, drop-ins and their settings. */
  files: ShownFile[];
  /** The local API balancer; empty where there is none. */
  haproxy: ShownFile[];
  /** The flags that kubeadm gave its kubelet. */
  kubeletFlags: Record<string, string>;
  modules: string[];
  runtime: Layout;
}

// A CNI's DaemonSet brings its own, at its own version.
const brought = profiles.flatMap(({ name, bringsPlugins }) => (bringsPlugins ? name : []));
const daemonSetPlugins = new RegExp(`^(${brought.join('|')}|install$|multus|istio|whereabouts)`);
const networkModules =
  /^(br_netfilter|bridge|overlay|ipip|vxlan|geneve|wireguard|dummy|(ip|ip6|nf|nft|xt|ipt|iptable|ip6table)_\w+)$/;

export function parseBlueprint(node: string, output: string, runtime: Layout): Blueprint {
  const blocks = blocksOf(output);
  const files = shownFiles(blocks).filter(({ path }) => path !== holdDropIn);
  const haproxy = files.filter(({ path }) => path.includes('haproxy'));
  // kk 1 to 3 put crictl and cri-dockerd in /usr/bin, and the latter's unit names that path.
  const placeOf = (path: string): string =>
    basename(path).startsWith('kube') ? `/usr/local/bin/${basename(path)}` : path;
  const plugins = linesOf(blocks.plugins ?? '').filter((path) => !daemonSetPlugins.test(basename(path)));
  const flags = [...(blocks.flags ?? '').matchAll(/--([\w-]+)=([^\s"]*)/g)];
  return {
    node,
    programs: [
      ...linesOf(blocks.programs ?? '').map((from) => ({ from, to: placeOf(from) })),
      ...plugins.map((from) => ({ from, to: from })),
    ],
    files: files.filter((file) => !haproxy.includes(file)),
    haproxy: haproxy.length === 2 ? haproxy.toReversed() : [],
    kubeletFlags: Object.fromEntries(flags.map(([, name = '', value = '']) => [name, value])),
    modules: unique(linesOf(blocks.modules ?? '').filter((name) => networkModules.test(name))),
    runtime,
  };
}

export async function readBlueprint(shell: Shell): Promise<Blueprint> {
  const [output, runtime] = await Promise.all([
    mustRun(shell, "read the kubelet's set-up", show + script),
    readLayout(shell),
  ]);
  return parseBlueprint(shell.name, output, runtime);
}
