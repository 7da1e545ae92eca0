import type { ClusterNode } from '../../model/cluster.js';
import { invalidInput, messageOf } from '../../model/errors.js';
import type { Playbook } from '../../model/settings.js';
import { note, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import { openPlaybook } from '../workspace.js';

export function playbookNamedBy(node: ClusterNode | undefined): string | undefined {
  return typeof node?.hold === 'object' ? node.hold.playbook : node?.afterRelease;
}

/** The playbook that a node answers to: the one that its hold names, unless -p says otherwise. */
export async function playbookOf(invocation: Invocation, session: OpenSession, name: string): Promise<Playbook> {
  const { options, report } = invocation;
  const node = session.node(name);
  const source = playbookNamedBy(node);
  if (options.playbook || !source || source === session.playbook.source) return session.playbook;
  try {
    return await openPlaybook(source, options);
  } catch (error) {
    // The hold lists its probes, so another playbook cannot release too early. It does not list the hooks still due.
    const isJoining = typeof node?.hold === 'object' && node.hold.stage === 'joining';
    if (node?.afterRelease || (isJoining && report.command !== 'verify')) {
      throw invalidInput(`The join of ${name} began under the playbook ${source}. ${messageOf(error)}`, {
        code: 'playbook-invalid',
        remedy: 'Name that playbook, or the one to use in its place, with -p.',
      });
    }
    note(
      invocation,
      `The hold names the playbook ${source}, which cannot be read here; ${session.playbook.source} was used.`,
    );
    return session.playbook;
  }
}
