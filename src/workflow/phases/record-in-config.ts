import { asFailure } from '../../model/errors.js';
import { editedConfig, saveConfig } from '../config-edit.js';
import { isAt, joinersOf, type HostAt } from '../host-run.js';
import type { Phase } from '../runner.js';

/** Writes the entries of hosts that are Nodes now, even if their engine then failed. */
export const recordInConfig: Phase<HostAt<'registered' | 'joined'>> = {
  title: 'Adding to the config:',
  isQuiet: true,
  // The config is the operator's only record of the cluster.
  outlastsStop: true,
  hosts: ({ hosts }) =>
    hosts.filter((host) => isAt(host, 'registered', 'joined')).filter((host) => host.due('add-entry')[0]),
  async run({ session, state }, { hosts, each }) {
    const { config } = session;
    const edit = editedConfig(session, joinersOf(hosts));
    if (!config || !edit) return;
    const saved = saveConfig(session.run, state.notes, config, edit.config).then(
      () => void (session.config = edit.config),
      (thrown) => Promise.reject(asFailure(thrown)),
    );
    await each((host) => host.perform('add-entry', () => saved));
  },
};
