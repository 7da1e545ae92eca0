import type { Workloads } from './workloads.js';
import { known } from '../model/fact.js';
import type { Session } from '../model/session.js';
import { mustRun } from '../model/shell.js';
import { linesOf } from '../util/text.js';
import filledScript from './filled.sh';
import { idleHostPaths, type Disks } from './local-data.js';

export const unseenDisks: Disks = { mounts: [], filled: [] };

export async function readDisks(session: Session, name: string, workloads: Workloads): Promise<Disks> {
  const mounts = known((await session.facts(name, { only: ['mounts'] })).mounts) ?? [];
  const args = idleHostPaths(workloads);
  if (args.length === 0) return { mounts, filled: [] };
  const found = await mustRun(await session.shell(name), "look into the volumes' folders", filledScript, { args });
  return { mounts, filled: linesOf(found) };
}
