import { updateState, withNodes, withoutRemovals } from '../../expansion/state.js';
import { messageOf } from '../../model/errors.js';
import { listOf } from '../../util/text.js';
import type { Phase } from '../runner.js';

/** After `add`, so that `expand` never rejoins a host that somebody takes out before its next run. */
export const recordMembers: Phase = {
  title: 'Listing as members:',
  isQuiet: true,
  outlastsStop: true,
  hosts: ({ hosts, session }) => hosts.filter(({ name }) => session.node(name)?.registered),
  async run({ session: { api, cluster }, state: { notes } }, { hosts }) {
    const names = hosts.map(({ name }) => name);
    await updateState(api, (state) => withoutRemovals(withNodes(state, cluster.nodes), names)).catch((error) =>
      notes.add(`${listOf(names)} could not be put on the list of members that \`expand\` keeps. ${messageOf(error)}`),
    );
  },
};
