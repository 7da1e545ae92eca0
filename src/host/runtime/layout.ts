import { basename, dirname } from 'node:path/posix';
import type { RuntimeFacts } from '../../model/facts.js';
import type { RuntimeName } from '../../model/plan.js';
import { mustRun, type Shell } from '../../model/shell.js';
import show from '../../transfer/show.sh';
import { shownFiles, type ShownFile } from '../../transfer/text-files.js';
import { linesOf } from '../../util/text.js';
import { sameVersion } from '../../util/versions.js';
import { blocksOf } from '../facts/blocks.js';
import processes from '../processes.sh';
import script from './layout.sh';

/** How a runtime is laid out on one machine. */
export interface Layout {
  machine: string;
  /** Paths by name. */
  programs: Partial<Record<string, string>>;
  /** Each unit with its drop-ins; empty where there is none. */
  units: Record<RuntimeName, string>;
  /** The command line of the dockerd that runs. */
  dockerdFlags: string;
  files: ShownFile[];
  /** The paths of those that containerd reads after config.toml, in order. */
  containerdImports?: string[];
}

export interface ProgramCopy {
  from: string;
  to: string;
}

// The daemon comes last: its version is the one that is read, so a copy that was cut off still shows as unfinished.
const families: Record<RuntimeName, string[]> = {
  containerd: ['runc', 'containerd-shim', 'containerd-shim-runc-v1', 'containerd-shim-runc-v2', 'ctr', 'containerd'],
  docker: [
    ...['docker-runc', 'docker-containerd-shim', 'docker-containerd-ctr', 'docker-containerd'],
    ...['docker-init', 'docker-proxy', 'docker', 'dockerd'],
  ],
};

export async function readLayout(shell: Shell): Promise<Layout> {
  const args = Object.values(families).flat();
  const blocks = blocksOf(await mustRun(shell, "read the runtime's settings", processes + show + script, { args }));
  return {
    machine: shell.name,
    programs: Object.fromEntries(linesOf(blocks.programs ?? '').map((path) => [basename(path), path])),
    units: { docker: blocks['unit docker'] ?? '', containerd: blocks['unit containerd'] ?? '' },
    dockerdFlags: blocks['dockerd flags'] ?? '',
    files: shownFiles(blocks),
    containerdImports: linesOf(blocks['containerd imports'] ?? ''),
  };
}

/**
 * Which of the reference node's programs go where. Loose programs are replaced in place. A package's stay, and the
 * copies go to /usr/local, which comes first on the PATH.
 */
export function programCopies(
  name: RuntimeName,
  host: { layout: Layout; runtime: RuntimeFacts },
  reference: { layout: Layout; runtime: RuntimeFacts },
): ProgramCopy[] {
  const members: RuntimeName[] = name === 'docker' ? ['containerd', 'docker'] : ['containerd'];
  return members.flatMap((member) => {
    const [own, theirs] = [host.runtime[member], reference.runtime[member]];
    if (own && theirs && sameVersion(own.version, theirs.version)) return [];
    return families[member].flatMap((program) => {
      const from = reference.layout.programs[program];
      if (!from) return [];
      const present = host.layout.programs[program];
      const local = `/usr/local/${basename(dirname(present ?? from))}/${program}`;
      // With no daemon there, a program that is present came with something else, such as podman's runc.
      const packaged = own ? own.ownedBy !== null : present !== undefined && present !== from;
      return { from, to: packaged ? local : (present ?? (own ? `${dirname(own.path)}/${program}` : from)) };
    });
  });
}
