import { updateState, withNodes, withoutRemovals } from '../../expansion/state.js';
import { messageOf } from '../../model/errors.js';
import { listOf } from '../../util/text.js';
import { note, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';

/** After `add`, so that `expand` never rejoins a host that somebody takes out before its next run. */
export async function recordMembers(invocation: Invocation, session: OpenSession, names: string[]): Promise<void> {
  const joined = names.filter((name) => session.node(name)?.registered);
  if (joined.length === 0) return;
  try {
    await updateState(session.api, (state) => withoutRemovals(withNodes(state, session.cluster.nodes), joined));
  } catch (error) {
    note(
      invocation,
      `${listOf(joined)} could not be put on the list of members that \`expand\` keeps. ${messageOf(error)}`,
    );
  }
}
