import type { ClusterNode } from '../model/cluster.js';
import { invalidInput, messageOf } from '../model/errors.js';
import type { Playbook } from '../model/settings.js';
import type { Options } from './options.js';
import { openPlaybook } from './workspace.js';

/** The playbook that a node answers to: the one that its hold names, unless -p says otherwise. */
export async function playbookOf(
  node: ClusterNode | undefined,
  ofRun: Playbook,
  options: Options,
  notes: Set<string>,
  { willFinishJoin = true } = {},
): Promise<Playbook> {
  const hold = typeof node?.hold === 'object' ? node.hold : undefined;
  const source = hold?.playbook ?? node?.afterRelease;
  if (options.playbook || !source || source === ofRun.source) return ofRun;
  try {
    return await openPlaybook(source, options);
  } catch (error) {
    // The hold lists its probes, so another playbook cannot release too early. It does not list the hooks still due.
    if (node?.afterRelease || (willFinishJoin && hold?.stage === 'joining')) {
      throw invalidInput(`The join of ${node?.name} began under the playbook ${source}. ${messageOf(error)}`, {
        code: 'playbook-invalid',
        remedy: 'Name that playbook, or the one to use in its place, with -p.',
      });
    }
    notes.add(`The hold names the playbook ${source}, which cannot be read here; ${ofRun.source} was used.`);
    return ofRun;
  }
}
