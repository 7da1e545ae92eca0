import { profileOf } from '../../cni/profiles.js';
import { known, need } from '../../model/fact.js';
import type { Candidate, HostContext } from '../../model/plan.js';
import { nodeNameProblem } from '../../settings/values.js';
import { listOf } from '../../util/text.js';
import { bothSides, type Rules } from '../rule.js';
import { nodeLink, peerLink } from './node-link.js';

function macOf({ facts, spec }: Candidate): string | undefined {
  return nodeLink(known(facts.network), spec.internalAddress)?.mac ?? undefined;
}

function othersInBatch({ batch, host }: HostContext): Candidate[] {
  // The batch may hold an earlier observation of this very host.
  const own = batch.findIndex(
    ({ spec }) => spec.name === host.spec.name && spec.internalAddress === host.spec.internalAddress,
  );
  return batch.filter((_, index) => index !== own);
}

function clashBetween(host: Candidate, other: Candidate): string | undefined {
  if (host.spec.name === other.spec.name) return `the name ${host.spec.name}`;
  if (host.spec.internalAddress === other.spec.internalAddress) return `the address ${host.spec.internalAddress}`;
  const sameId = known(host.facts.system)?.machineId === known(other.facts.system)?.machineId;
  return sameId && nodeLink(need(host.facts.network), other.spec.internalAddress) ? 'one machine' : undefined;
}

export const identityRules: Rules = {
  // The name that it joins under was checked when the command line or the inventory was read.
  'hostname-invalid'({ host: { spec, facts } }) {
    const { hostname } = need(facts.system);
    if (hostname === 'localhost' || !nodeNameProblem(hostname)) return undefined;
    return {
      summary: `The host calls itself "${hostname}", which is no valid Node name; it joins as ${spec.name}.`,
      evidence: `hostname: ${hostname}`,
      remedy: 'Nothing to do, unless something on the host depends on its old name.',
    };
  },

  'batch-clash'(context) {
    const clashes = othersInBatch(context).flatMap((other) => {
      const shared = clashBetween(context.host, other);
      return shared ? { name: other.spec.name, shared } : [];
    });
    if (clashes.length === 0) return undefined;
    return {
      summary: `It clashes with ${listOf(clashes.map(({ name }) => name))} of this same run.`,
      evidence: listOf(clashes.map(({ name, shared }) => `${context.host.spec.name} and ${name} share ${shared}`)),
    };
  },

  'cloned-identity'(context) {
    const { host, cluster, reference, controlPlane } = context;
    const { machineId, productUuid } = need(host.facts.system);
    const others = [
      ...cluster.nodes
        // A Node with this host's name or address is its own, from an earlier join.
        .filter(({ name, addresses }) => name !== host.spec.name && !addresses.includes(host.spec.internalAddress))
        .map(({ name, machineId, systemUuid }) => {
          const peer = [reference, controlPlane].find(({ node }) => node.name === name);
          return { name, id: machineId, uuid: systemUuid, mac: peer && peerLink(peer)?.mac };
        }),
      ...othersInBatch(context)
        .filter(
          (other) =>
            !clashBetween(host, other) &&
            !cluster.nodes.some((node) => node.registered && node.name === other.spec.name),
        )
        .map((other) => {
          const system = known(other.facts.system);
          return { name: other.spec.name, id: system?.machineId, uuid: system?.productUuid, mac: macOf(other) };
        }),
    ];
    const shared = (
      [
        ['machine id', 'id', machineId],
        ['product UUID', 'uuid', productUuid],
        ['MAC address', 'mac', macOf(host)],
      ] as const
    ).flatMap(([what, key, value]) => {
      const twins = others
        .filter((other) => value && other[key]?.toLowerCase() === value.toLowerCase())
        .map(({ name }) => name);
      return twins.length > 0 ? { what, value, twins: listOf(twins, 4) } : [];
    });
    if (shared.length === 0) return undefined;
    // A switch cannot tell two hosts with one MAC apart.
    const fatal = profileOf(cluster.cni).needsUniqueMachineId || shared.some(({ what }) => what === 'MAC address');
    return {
      severity: fatal ? 'error' : 'warning',
      summary: `The host shares its ${listOf(shared.map(({ what }) => what))} with another, as a clone does.`,
      evidence: shared.map(({ what, value, twins }) => `${what} ${value} is also on ${twins}`).join('; '),
    };
  },

  'arch-mismatch'(context) {
    const { host, config, cluster, engine, reference } = context;
    const { arch } = need(host.facts.system);
    const entry = config?.hosts.find(({ name }) => name === host.spec.name);
    // An entry that names none is completed by the config's edit.
    if (engine.usesConfig && config?.format !== 'v4' && entry?.arch && entry.arch !== arch) {
      return {
        summary: `The host is ${arch}, but its entry makes kk install ${entry.arch} binaries.`,
        evidence: `${config?.path}:${entry.line} has arch: ${entry.arch}`,
        remedy: `Write "arch: ${arch}" in that entry.`,
      };
    }
    if (cluster.nodes.some((node) => node.ready && node.arch === arch)) return undefined;
    return {
      severity: 'warning',
      summary: `This would be the cluster's first ${arch} node.`,
      evidence: bothSides(context, arch, reference.node.arch),
      remedy: `See that the system images exist for ${arch}, and keep other workloads off it with --taint.`,
    };
  },
};
