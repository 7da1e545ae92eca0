// Where routes come by BGP, a Ready pod shows one session at most. Each other node takes a session of its own.
import { parseBird, type BgpSession, type BirdState } from '../../cni/bird.js';
import { nodeAt, profileOf } from '../../cni/profiles.js';
import { mapBounded } from '../../util/concurrency.js';
import { count } from '../../util/text.js';
import { failed, notApplicable, observed, passed, type Attempt, type Observation } from '../observation.js';
import type { Subject } from '../peers.js';
import type { Site } from '../pods/site.js';
import type { Verification } from '../verification.js';
import { connect } from '../wire/sockets.js';
import script from './bird.sh';

/** A session of the node that is not up. */
export interface LostSession extends Pick<BgpSession, 'note'> {
  /** The name of the node at its other end, or else the address. */
  peer: string;
  /** Why the other end is at fault. Without this, it is the way between the two. */
  peersFault?: string;
  /** The other end is joining too, and has a verification of its own. */
  isJoining?: boolean;
}

export interface Routing extends Pick<BirdState, 'waitSeconds'> {
  lost: LostSession[];
}

/** The longest that BIRD waits for a peer, with time to spare. */
export const longestRouteWaitMs = 270_000;

/** Whether only time will bring the node its routes. */
export function isWaitingForPeers({ waitSeconds, lost }: Routing): boolean {
  return waitSeconds > 0 && lost.length > 0 && lost.every(({ peersFault }) => peersFault);
}

async function readBird({ session, signal }: Verification, site: Site): Promise<BirdState | undefined> {
  const args = profileOf(session.cluster.cni).bgp?.sockets ?? [];
  const { code, stdout } = await (await site.shell()).run(script, { args, signal });
  return code === 0 ? parseBird(stdout) : undefined;
}

type Witness = BirdState & { name: string };

async function readWitnesses(verification: Verification, { peers }: Subject): Promise<Witness[]> {
  // Two, since one of them may be the other end.
  const read = await mapBounded(peers.names.slice(0, 2), async (name) => {
    const state = await readBird(verification, verification.site(name)).catch(() => undefined);
    return state ? [{ ...state, name }] : [];
  });
  return read.flat();
}

async function explain(
  verification: Verification,
  witnesses: Witness[],
  { address, note }: BgpSession,
): Promise<LostSession> {
  const listed = nodeAt(verification.session.cluster, address);
  const lost = { peer: listed?.name ?? address, note, isJoining: listed?.hold !== undefined };
  // A node in another rack may have another router for its peer.
  const others = witnesses.filter(({ sessions }) => sessions.some((it) => it.address === address));
  const hasSession = ({ sessions }: Witness): boolean => sessions.some((it) => it.address === address && it.isUp);
  if (others[0] && !others.some(hasSession))
    return { ...lost, peersFault: `${others[0].name} has no session with it either` };
  if (!listed) return lost;

  // A session outlives a machine by minutes, and Ready does by most of one. Its BGP port is not tried: BIRD would take
  // a second connection from a peer for that peer's restart.
  const { ending } = await connect(verification.controlPlane, listed.addresses[0] ?? address, listed.kubeletPort);
  const isSilent = ending === 'timeout' || ending === 'unreachable';
  return isSilent ? { ...lost, peersFault: 'it does not answer the control plane either' } : lost;
}

export async function probeBgp(
  verification: Verification,
  subject: Subject,
): Promise<{ observation: Observation; routing?: Routing } | undefined> {
  const id = 'bgp-sessions';
  if (!verification.ids.includes(id)) return undefined;
  const own = await readBird(verification, subject.site);
  const down = own?.sessions.filter(({ isUp }) => !isUp) ?? [];
  const witnesses = !own || down.length > 0 ? await readWitnesses(verification, subject) : [];
  if (!own) {
    const [other] = witnesses;
    if (other) return { observation: failed(id, `BIRD does not answer here, as it does on ${other.name}`) };
    return { observation: notApplicable(id, 'BIRD cannot be asked on any node') };
  }
  const lost = await mapBounded(down, (session) => explain(verification, witnesses, session));
  const attempts = lost
    .filter(({ peersFault }) => !peersFault)
    .map(({ peer, note }): Attempt => ({ subject: peer, ending: 'unreachable', note }));
  const well = `${own.sessions.length - down.length} of ${count(own.sessions.length, 'BGP session')} up`;
  return {
    observation: attempts.length > 0 ? observed(id, attempts, well) : passed(id, well),
    routing: { lost, waitSeconds: own.waitSeconds },
  };
}
