import type { LeftoverFinding, Traces } from '../cni/profile.js';
import { isKnownCni, multusDaemonSet, profileOf } from '../cni/profiles.js';
import type { FindingId } from '../findings/catalogue.js';
import type { Severity } from '../findings/entry.js';
import type { ClusterSnapshot } from '../model/cluster.js';
import { known, need, UnknownFact } from '../model/fact.js';
import type { CniConfigFile } from '../model/facts.js';
import type { Leftover } from '../model/leftovers.js';
import type { Action, Candidate } from '../model/plan.js';
import { problemOf, type Problem, type Assessment, type Skip } from '../model/problem.js';
import type { HostState } from '../model/report.js';
import { groupBy, unique } from '../util/collections.js';
import { count, listOf } from '../util/text.js';
import { components } from './components.js';
import { describeLeftover } from './describe.js';
import { kubeletMounts } from './mounts.js';
import { dataAtRisk } from './refusals.js';
import {
  isEmptyFolder,
  matchesGlob,
  ownerOf,
  standaloneDaemon,
  survey,
  type ObservedHost,
  type Survey,
} from './survey.js';

const cleanable: HostState[] = ['fresh', 'abandoned', 'half-joined', 'unknown'];

/** What each finding says, and which leftovers make it an error: those that would break the join or the first pod. */
const findings: Partial<Record<LeftoverFinding, Traces['wording']>> = {
  'stale-kubelet-state': {
    what: 'the kubelet state of an earlier join',
    breaks: (item) => item.kind === 'kubelet' || (item.kind === 'path' && item.path.endsWith('/ca.crt')),
  },
  'stale-bridge': { what: 'the pod network of an earlier join', breaks: (item) => item.kind !== 'path' },
  'stale-cni-conf': { what: 'the CNI configuration of an earlier join', breaks: () => true },
  'stale-ipam': { what: 'pod address leases from an earlier join', breaks: () => false },
  'stale-proxy-rules': { what: 'service and pod rules from an earlier join', breaks: () => false },
  ...Object.fromEntries(components.flatMap(({ finding, wording }) => (wording ? [[finding, wording]] : []))),
};

export function cleaning(leftovers: Leftover[]): Action {
  return {
    id: 'clean-leftovers',
    summary: `Remove ${count(leftovers.length, 'leftover')} of ${listOf(unique(leftovers.map((item) => item.component)), 8)}, keeping a backup`,
    items: leftovers.map(describeLeftover),
    step: { kind: 'clean', leftovers },
  };
}

function staleProblems({ spec, facts }: ObservedHost, found: Survey, mayClean: boolean): Problem[] {
  // A kubelet or a pod that runs would bring the rest back, or lose its network.
  const isAlive = found.removable.some(({ leftover }) => ['kubelet', 'containers'].includes(leftover.kind));
  return [...groupBy(found.removable, ({ finding }) => finding)].map(([id, items]) => {
    const leftovers = items.map(({ leftover }) => leftover);
    const breaks = (item: Leftover): boolean => !isEmptyFolder(item, facts) && Boolean(findings[id]?.breaks(item));
    const severity: Severity = leftovers.some(breaks) ? 'error' : 'warning';
    const owner = components.find(({ finding, nameFile }) => finding === id && nameFile);
    const stored = need(facts.leftovers).storedNames[owner?.nameFile ?? ''];
    const identity = stored ? ` ${owner?.title} knows the host as ${stored}.` : '';
    return problemOf(id, {
      severity,
      summary: `${spec.name} still has ${findings[id]?.what}.`,
      evidence: `Found ${listOf(leftovers.map(describeLeftover), 4)}.${identity}`,
      remedy: `Run "nodejoin clean ${spec.name}"; "nodejoin add" does the same before it joins.`,
      action: mayClean ? cleaning(leftovers) : undefined,
      entails: isAlive ? ['stale-kubelet-state'] : [],
    });
  });
}

function liveVolumes({ spec, facts }: ObservedHost): Problem[] {
  const { volumes } = kubeletMounts(need(facts.mounts), need(facts.leftovers).kubeletFolders);
  if (volumes.length === 0) return [];
  return [
    problemOf('live-volume-mounts', {
      summary: `${spec.name} has ${count(volumes.length, 'volume')} mounted below the kubelet's folder, whose data a reset could erase.`,
      evidence: volumes
        .map(({ target, source, type, root }) => `${target} (${type}, ${source}${root === '/' ? '' : `[${root}]`})`)
        .join('\n'),
    }),
  ];
}

/** Trouble that is not provably a cluster's, or cannot be backed up, and so is left to the operator. */
function leftToOperator({ spec, facts }: ObservedHost, cluster: ClusterSnapshot, found: Survey): Problem[] {
  const problems: Problem[] = [];
  const taken = found.spared.find(
    ({ leftover }) =>
      leftover.component === cluster.cni.name && leftover.kind === 'link' && leftover.addresses.length > 0,
  );
  const rival = standaloneDaemon(cluster.cni.name, facts);
  if (rival) {
    problems.push(
      problemOf('stale-bridge', {
        summary: `${spec.name} runs a ${cluster.cni.name} of its own, whose links and rules the cluster's would take over.`,
        evidence: `It has ${rival} as a process, an enabled unit or a container, outside any pod.`,
        remedy: `Move what uses that network elsewhere, then stop and remove ${rival}.`,
      }),
    );
  } else if (taken) {
    problems.push(
      problemOf(taken.finding, {
        severity: 'error',
        summary: `${cluster.cni.name} needs a link name that is in other use on ${spec.name}.`,
        evidence: `${describeLeftover(taken.leftover)}: it ${taken.reason}.`,
        remedy: 'Give that link another name, or delete it if nothing needs it.',
      }),
    );
  }
  const expected = profileOf(cluster.cni).traces.config?.file;
  const stays = (config: CniConfigFile): boolean => {
    const owner = ownerOf(config);
    return !owner || standaloneDaemon(owner.name, facts) !== undefined;
  };
  const [winner] = need(facts.cniConfigs)
    .filter((config) => stays(config) && config.plugins.length > 0 && expected && config.file < expected)
    .sort((a, b) => (a.file < b.file ? -1 : 1));
  if (winner) {
    const hasMultus = cluster.daemonSets.some(({ name }) => multusDaemonSet.test(name));
    problems.push(
      problemOf('stale-cni-conf', {
        // Multus is meant to come first, in a cluster that has it.
        severity: winner.plugins[0]?.startsWith('multus') && hasMultus ? 'warning' : 'error',
        summary: `Pods on ${spec.name} would use the network in ${winner.file} in place of ${cluster.cni.name}.`,
        evidence: `/etc/cni/net.d/${winner.file} (${listOf(winner.plugins)}) sorts before ${expected}, and the runtime takes the first.`,
        remedy: 'Move that file out of /etc/cni/net.d, or give it a name that sorts later.',
      }),
    );
  }
  for (const { name, title, finding, pins = [] } of components) {
    const bpfPins = need(facts.leftovers).bpfPins.filter((pin) => pins.some((glob) => matchesGlob(pin, glob)));
    if (bpfPins.length === 0 || name === cluster.cni.name) continue;
    problems.push(
      problemOf(finding, {
        summary: `${title}'s BPF programs are still loaded on ${spec.name}, and can take over service and DNS traffic.`,
        evidence: `Pinned: ${listOf(bpfPins, 3)}. The cluster runs ${cluster.cni.name}.`,
        remedy: `Reboot the host, or run ${title}'s own cleanup command on it.`,
      }),
    );
  }
  return problems;
}

/** Facts that are missing could hide a live kubelet or a mounted volume, so nothing lifts this. */
export function unreadable(id: FindingId, name: string, reason: string): Problem {
  return problemOf(id, {
    unwaivable: true,
    summary: `Could not tell whether ${name} is safe to clean and join.`,
    evidence: reason,
    remedy: `Mend that on ${name} and run the same command again.`,
  });
}

/** For a host with a kubelet that cannot be placed: the one way to clean it is `--fix stale-kubelet-state`. */
export function unknownStateProblem(host: ObservedHost, cluster: ClusterSnapshot): Problem {
  const { spec, facts } = host;
  try {
    const membership = need(facts.membership);
    const { credentials } = membership;
    const problem = problemOf('stale-kubelet-state', {
      unwaivable: true,
      summary: `${spec.name} has a kubelet that may still serve another cluster.`,
      evidence: credentials
        ? `${credentials.path} does not have this cluster's CA, and ${credentials.server} gave no answer: ${credentials.failure}`
        : 'A kubelet is running, and its credentials were not found.',
      remedy: 'If that cluster is gone or no longer needs the host, run again with --fix stale-kubelet-state.',
    });
    if (liveVolumes(host).length + dataAtRisk(spec.name, membership).length > 0) return problem;
    const parts = staleProblems(host, survey(host, cluster), true);
    return { ...problem, optIn: true, action: parts.find(({ id }) => id === problem.id)?.action, foresees: parts };
  } catch (error) {
    if (error instanceof UnknownFact) return unreadable('stale-kubelet-state', spec.name, error.message);
    throw error;
  }
}

function assess(host: Candidate, cluster: ClusterSnapshot): Assessment {
  const blockers = [...dataAtRisk(host.spec.name, need(host.facts.membership)), ...liveVolumes(host)];
  const found = survey(host, cluster);
  const skipped: Skip[] = found.spared.map(({ finding, leftover, reason }) => ({
    id: finding,
    reason: `Left alone: ${describeLeftover(leftover)}, which ${reason}.`,
  }));
  if (!isKnownCni(cluster.cni))
    skipped.push({
      id: 'stale-bridge',
      reason: "nodejoin does not know the cluster's CNI, nor what that leaves on a host.",
    });
  // For `unknown`, the problem of hostState carries the cleaning. One here would let it run without the flag.
  const stale = host.state === 'unknown' ? [] : staleProblems(host, found, blockers.length === 0);
  return { problems: [...blockers, ...stale, ...leftToOperator(host, cluster, found)], skipped };
}

/** What earlier joins left on a host. Each problem carries its own part of the cleaning. */
export function judgeLeftovers(host: Candidate, cluster: ClusterSnapshot): Assessment {
  const { spec, facts, state } = host;
  try {
    if (cleanable.includes(state)) return assess(host, cluster);
    // A clash is cleaned only once the dead Node is gone. A volume would stop that, so it is told beforehand.
    return { problems: state === 'clash' ? liveVolumes(host) : [], skipped: [] };
  } catch (error) {
    if (!(error instanceof UnknownFact)) throw error;
    const alreadyRefused = state === 'unknown' || !known(facts.membership);
    return {
      problems: alreadyRefused ? [] : [unreadable('leftovers-unreadable', spec.name, error.message)],
      skipped: [...(Object.keys(findings) as LeftoverFinding[]), 'live-volume-mounts' as const].map((id) => ({
        id,
        reason: error.message,
      })),
    };
  }
}
