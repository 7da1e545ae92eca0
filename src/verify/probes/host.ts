import { known } from '../../model/fact.js';
import { nodePath } from '../../cluster/nodes.js';
import { mustRun } from '../../model/shell.js';
import { familyOf, hostPort } from '../../util/ip.js';
import { linesOf, listOf } from '../../util/text.js';
import type { NodeView } from '../cluster-reader.js';
import { playbookEntries } from '../ids.js';
import { registriesOf } from '../node-pods.js';
import { type Attempt, type Observation, failed, notApplicable, observed, passed, skipped } from '../observation.js';
import type { Site } from '../pods/site.js';
import type { Subject } from '../peers.js';
import type { Verification } from '../verification.js';
import { connect } from '../wire/sockets.js';
import { asFarAsPeers, besidePeers, mostWitnesses, type Baseline } from './compare.js';
import pathsScript from './paths.sh';
import registriesScript from './registries.sh';

/**
 * The API server's own way to the kubelet is what `kubectl logs` takes, but it may ride on a connection from before
 * a firewall rule. So a new connection from the control plane is tried first.
 */
export async function probeKubeletPort({ session, controlPlane }: Verification, node: NodeView): Promise<Observation> {
  const [address] = node.addresses;
  if (!address) return skipped('kubelet-port', 'the Node has no address yet');
  const subject = `${session.controlPlane.name} to ${hostPort(address, node.kubeletPort)}`;
  const { ending, note } = await connect(controlPlane, address, node.kubeletPort);
  // An `error` says nothing about the path: the control plane may have no socat.
  if (ending !== 'ok' && ending !== 'error') return observed('kubelet-port', [{ subject, ending, note }], '');
  const path = `${nodePath(node.name)}/proxy/healthz`;
  const { code, stderr } = await session.api.kubectl(['get', '--raw', path, '--request-timeout=4s']);
  // A refusal by the kubelet, or a kubeconfig that may not proxy, leaves the connection as the proof.
  const reached = code === 0 || (ending === 'ok' && /Forbidden|Unauthorized|must be logged in/.test(stderr));
  const attempt: Attempt = { subject, ending: reached ? 'ok' : 'error', note: linesOf(stderr).at(-1) ?? 'ok' };
  return observed('kubelet-port', [attempt], `the control plane reaches ${hostPort(address, node.kubeletPort)}`);
}

/** The bridge plugin turns forwarding on for each new pod, so a probe pod, even an earlier run's, hides that it was off. */
export async function probeForwarding(
  { session, lasting }: Verification,
  { name, site, peers }: Subject,
): Promise<Observation> {
  const { podCidrs } = session.cluster;
  const key = 'net.ipv4.ip_forward';
  if (podCidrs.length > 0 && podCidrs.every((cidr) => familyOf(cidr) === 6))
    return notApplicable('forwarding', 'pods have no IPv4');
  if (!(await site.forwarded())) return failed('forwarding', `${key} was 0 before the probe pod started`);
  const atBoot = (node: string): Promise<Observation> =>
    lasting(`${node} ${key}`, async () => {
      const sysctl = known((await session.facts(node, { fresh: node === name, only: ['sysctl'] })).sysctl);
      if (sysctl?.atBoot[key] !== '0') return passed('forwarding', `${key} is 1`);
      return failed('forwarding', `${sysctl.bootFiles[key]} sets ${key} to 0 at each boot and network restart`);
    });
  const own = await atBoot(name);
  const witnesses = own.result === 'fail' ? await peers.witnesses(2) : [];
  const theirs = await Promise.all(witnesses.map(({ node }) => atBoot(node)));
  return { ...own, waived: theirs.length > 0 && theirs.every(({ result }) => result === 'fail') };
}

async function tryRegistries(
  site: Site,
  registries: string[],
  seconds: number,
  signal: AbortSignal,
): Promise<Observation> {
  const options = { args: [String(seconds), ...registries], signal };
  const output = await mustRun(await site.shell(), 'try the registries', registriesScript, options);
  const attempts = linesOf(output).map((line): Attempt => {
    const [subject = '', state, ...why] = line.split(' ');
    if (state === 'ok') return { subject, ending: 'ok', note: 'reachable and trusted' };
    const ending = state === 'untrusted' ? 'wrong' : why[0] ? 'unreachable' : 'timeout';
    return { subject, ending, note: `${state} (${why.join(' ') || 'no answer'})` };
  });
  return observed('registries', attempts, `${listOf(registries)} reachable and trusted`);
}

/** The first try is short, since an air-gapped cluster waits it out on every run; `again` allows for a slow line. */
export async function probeRegistries(
  { session, reader, lasting, signal, patience }: Verification,
  { site, peers }: Subject,
  again: boolean,
): Promise<Observation> {
  const [model] = peers.names;
  if (!model) return notApplicable('registries', 'there is no other node to compare with');
  const registries = registriesOf(await reader.podsOnPeer(model));
  if (registries.length === 0) return passed('registries', `${model} runs no pod`);
  const seconds = again ? 5 * patience : 2;
  const onPeer = (peer: Site): Promise<Baseline[]> =>
    lasting(`${peer.node} ${seconds} ${registries.join()}`, () =>
      tryRegistries(peer, registries, seconds, signal),
    ).then(
      (observation) => [{ node: peer.node, observation }],
      () => [],
    );
  const [own, theirs] = await besidePeers(tryRegistries(site, registries, seconds, signal), async () =>
    (await Promise.all((await peers.witnesses(mostWitnesses)).map(onPeer))).flat(),
  );
  if (own.result === 'pass') return own;
  if (!theirs[0]) return skipped('registries', `no other node could be asked for comparison; ${own.detail}`);
  return asFarAsPeers(own, theirs, session.cluster.nodes);
}

export async function probePaths({ session, signal }: Verification, { site, peers }: Subject): Promise<Observation[]> {
  const { paths } = playbookEntries(session.playbook);
  if (paths.length === 0) return [];
  const presentOn = async (place: Site): Promise<boolean[]> => {
    const options = { args: paths.map(({ value }) => value), signal };
    const output = await mustRun(await place.shell(), 'look for paths', pathsScript, options);
    return linesOf(output).map((line) => line === '1');
  };
  const here = await presentOn(site);
  const [reference] = here.includes(false) ? await peers.witnesses(1) : [];
  const there = reference ? await presentOn(reference) : [];
  return paths.map(({ id, value }, index) => {
    if (here[index]) return passed(id, `${value} exists`);
    if (peers.names.length === 0) return notApplicable(id, 'there is no other node to compare with');
    if (!reference) return skipped(id, `${value} is missing, and no other node could be asked for comparison`);
    if (!there[index]) return notApplicable(id, `${reference.node} has none either`);
    return observed(id, [{ subject: value, ending: 'wrong', note: `missing, while ${reference.node} has it` }], '');
  });
}
