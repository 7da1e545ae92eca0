// The secrets that a run of kk leaves in its work folder.
import { chmod, lstat, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { noteToken, presentTokens, tokenNotesOf } from '../../cluster/join-tokens.js';
import { errnoOf } from '../../model/errors.js';
import { joinToken } from '../../util/secrets.js';
import { recordsNamespaceOf } from './launch.js';
import { createLineCleaner } from './log.js';
import type { Kk } from './options.js';

/** Where one run of kk leaves them. This is stored, and holds no secret itself. */
export interface Traces {
  workFolder: string;
  /** The admin kubeconfig, below the work folder. */
  kubeconfig: string;
  recordsNamespace: string;
  began: number;
  tokenNotes: string;
  /** Ids of the join tokens that are not this run's, whatever kk prints. */
  othersTokens: string[];
}

export async function tracesOf({ launch, config, version, session }: Kk): Promise<Traces> {
  return {
    workFolder: launch.workFolder,
    kubeconfig: version.major === 4 ? 'kubekey/kubeconfig' : `config-${config.name}`,
    recordsNamespace: recordsNamespaceOf(session.run),
    began: Date.now(),
    tokenNotes: tokenNotesOf(session),
    othersTokens: await presentTokens(session.api),
  };
}

/** Notes the join tokens that kk made and names in this text, and gives their ids. */
export function noteTokensIn(text: string, { tokenNotes, othersTokens }: Traces): string[] {
  const named = [...text.matchAll(joinToken)].map(([, id = '']) => id);
  const ids = named.filter((id) => !othersTokens.includes(id));
  for (const id of ids) noteToken(tokenNotes, id);
  return ids;
}

async function filesBelow(folder: string, since = 0): Promise<string[]> {
  const files: string[] = [];
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const found = await lstat(join(folder, name));
    if (found.isFile() && found.mtimeMs >= since) files.push(join(folder, name));
  }
  return files;
}

/** kk 2 and 3 log all that they print, readable by everybody. */
async function maskLogs({ workFolder, began }: Traces): Promise<void> {
  // File times can be coarser than the clock.
  for (const file of await filesBelow(join(workFolder, 'logs'), began - 2000)) {
    await chmod(file, 0o600);
    await writeFile(file, (await readFile(file, 'utf8')).split('\n').map(createLineCleaner()).join('\n'));
  }
}

/** kk 4 prints no token. It files that, and every login that it was given. */
async function removeRecords(traces: Traces): Promise<string[]> {
  const tokens: string[] = [];
  for (const api of ['kubekey.kubesphere.io/v1', 'kubekey.kubesphere.io/v1alpha1']) {
    const kinds = join(traces.workFolder, 'runtime', api);
    for (const kind of await readdir(kinds).catch(() => [])) {
      const folder = join(kinds, kind, traces.recordsNamespace);
      for (const file of await filesBelow(folder)) tokens.push(...noteTokensIn(await readFile(file, 'utf8'), traces));
      await rm(folder, { recursive: true, force: true });
    }
  }
  return tokens;
}

/** Gives the ids of the join tokens that it came across. */
export async function tidyWorkFolder(traces: Traces, log: (line: string) => void): Promise<string[]> {
  const report = (error: unknown): string[] => {
    if (errnoOf(error) !== 'ENOENT') log(`Could not tidy ${traces.workFolder}: ${String(error)}`);
    return [];
  };
  await chmod(join(traces.workFolder, traces.kubeconfig), 0o600).catch(report);
  await maskLogs(traces).catch(report);
  return removeRecords(traces).catch(report);
}
