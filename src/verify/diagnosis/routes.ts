// Whether the CNI has told the node's kernel where other nodes' pods are.
import { known } from '../../model/fact.js';
import type { HostFacts, Route } from '../../model/facts.js';
import { routeTo } from '../../rules/host/node-link.js';
import { unique } from '../../util/collections.js';
import { inCidr } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { failuresOf } from '../observation.js';
import { type Cause, fromPods, lines } from './case.js';

function podRoute(facts: HostFacts | undefined, address: string): Route | undefined {
  const network = known(facts?.network);
  const route = network && routeTo(network, address);
  return route && inCidr(address, route.destination) ? route : undefined;
}

/** Some CNIs leave pod traffic to the default route, so a route is missed only where a healthy node has it. */
export const podRouteMissing: Cause = (subject) => {
  const { facts, peers } = subject.evidence;
  if (!known(facts?.network) || !subject.shows('pod-outbound')) return undefined;
  const unreached = failuresOf(subject.probe('pod-outbound')).map((attempt) => attempt.subject);
  const gaps = peers
    .filter(({ name }) => unreached.includes(name))
    .flatMap((peer) => {
      const address = peer.podAddresses.find((it) => !podRoute(facts, it));
      const witnesses = peers.filter((other) => other !== peer);
      return witnesses.flatMap((witness) => {
        const route = address && podRoute(witness.facts, address);
        return route ? [{ peer: peer.name, witness: witness.name, route }] : [];
      });
    });
  if (gaps.length === 0) return undefined;
  return {
    id: 'pod-route-missing',
    summary: `${subject.name} has no route to the pods of ${listOf(unique(gaps.map(({ peer }) => peer)))}.`,
    evidence: lines(
      gaps.map(
        ({ witness, route }) => `${witness} has ${route.destination} on ${route.device}; ${subject.name} has not.`,
      ),
      subject.details('pod-outbound'),
    ),
    remedy: `The CNI writes these routes, and a network manager may remove them. Run: ${subject.recreate('cni')}. ${subject.again}`,
    explains: fromPods,
  };
};
