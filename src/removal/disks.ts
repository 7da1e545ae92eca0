import { known } from '../model/fact.js';
import type { Session } from '../model/session.js';
import { mustRun } from '../model/shell.js';
import { linesOf } from '../util/text.js';
import filledScript from './filled.sh';
import { idleHostPaths, type Disks } from './local-data.js';
import type { Workloads } from './workloads.js';

export const unseenDisks: Disks = { mounts: [], filled: [] };

export async function readDisks(session: Session, name: string, workloads: Workloads): Promise<Disks> {
  // eslint-disable-next-line no-restricted-syntax -- with no mounts, every path counts as data on the node's own disk
  const mounts = known((await session.facts(name, { only: ['mounts'] })).mounts) ?? [];
  const args = idleHostPaths(workloads);
  if (args.length === 0) return { mounts, filled: [] };
  const found = await mustRun(await session.shell(name), "look into the volumes' folders", filledScript, { args });
  return { mounts, filled: linesOf(found) };
}
