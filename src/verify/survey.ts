// The cluster before a join, so that what the join breaks can be told from what was broken.
import { explained, hasCode, messageOf, problemFrom } from '../model/errors.js';
import type { Problem } from '../model/problem.js';
import type { Session } from '../model/session.js';
import { peerChooser, Peers } from './peers.js';
import type { Sandbox } from './pods/site.js';
import { smallEchoes } from './probes/mesh.js';
import { Verification } from './verification.js';

export interface Survey {
  /** The nodes whose pods exchange packets with another node's. */
  sound: string[];
  /** What would keep any node from being proved. */
  obstacle?: Problem;
}

const lifetimeMs = 120_000;

async function soundAmong(sandboxes: Sandbox[]): Promise<string[]> {
  const pairs = sandboxes.flatMap((one, index) =>
    sandboxes.slice(index + 1, index + 3).map((other) => [one, other] as const),
  );
  const working = pairs.map(async ([one, other]) => {
    const echoes = (await Promise.all([smallEchoes(one, other), smallEchoes(other, one)])).flat();
    return echoes.every(({ ending }) => ending === 'ok') ? [one.node, other.node] : [];
  });
  return [...new Set((await Promise.all(working)).flat())];
}

/** Never rejects: what it cannot find out is only not known. */
export async function surveyPeers(session: Session): Promise<Survey> {
  const verification = new Verification(session, false, () => undefined, lifetimeMs, 1);
  const names = peerChooser(session.cluster.nodes, [])();
  try {
    const peers = new Peers(verification, names);
    const starts = await Promise.allSettled(names.map((name) => verification.site(name).start()));
    const refusal = starts.find((start) => start.status === 'rejected' && hasCode(start.reason, 'admission-webhook'));
    if (refusal?.status === 'rejected') return { sound: [], obstacle: problemFrom(explained(refusal.reason)) };
    return { sound: await soundAmong(await peers.sandboxes()) };
  } catch (error) {
    session.run.log(`The cluster could not be probed before the join: ${messageOf(error)}`);
    return { sound: [] };
  } finally {
    await verification.close().catch((error: unknown) => session.run.log(`Probe pods are left: ${messageOf(error)}`));
  }
}
