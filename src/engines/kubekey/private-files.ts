// kk's private copy of the config, and beside it a note by which any later run can tidy up if this one is killed.
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errnoOf } from '../../model/errors.js';
import type { Run } from '../../model/session.js';
import type { Traces } from './work-folder.js';

// kk reads its config as it starts, so an older copy is of no use even if its owner's process id is taken.
const usefulForMs = 10 * 60_000;
const longestRunMs = 24 * 3_600_000;

const folderOf = (run: Run): string => join(run.stateFolder, 'kk-private');

/** Keeps `content` in a file that only this user can read, for as long as `use` takes, which must tidy up `traces`. */
export async function withPrivateCopy<T>(
  run: Run,
  content: string | Buffer,
  traces: Traces,
  use: (file: string) => Promise<T>,
): Promise<T> {
  const stem = join(folderOf(run), `${process.pid}-${run.id}`);
  await mkdir(folderOf(run), { recursive: true, mode: 0o700 });
  try {
    await writeFile(`${stem}.json`, JSON.stringify(traces), { mode: 0o600 });
    await writeFile(`${stem}.yaml`, content, { mode: 0o600, flag: 'wx' });
    return await use(`${stem}.yaml`);
  } finally {
    for (const ending of ['yaml', 'json']) await rm(`${stem}.${ending}`, { force: true });
  }
}

/** Removes what runs that were killed during kk left behind. Another cluster's run may be using its own right now. */
export async function tidyAfterKilledRuns(run: Run): Promise<void> {
  for (const name of await readdir(folderOf(run)).catch(() => [])) {
    const file = join(folderOf(run), name);
    const isNote = name.endsWith('.json');
    try {
      const age = Date.now() - (await stat(file)).mtimeMs;
      if (isAlive(parseInt(name)) && age < (isNote ? longestRunMs : usefulForMs)) continue;
      const text = isNote && (await readFile(file, 'utf8'));
      if (text) await (await import('./work-folder.js')).tidyWorkFolder(JSON.parse(text) as Traces, run.log);
      await rm(file, { force: true });
    } catch (error) {
      run.log(`Could not tidy up after ${file}: ${String(error)}`);
    }
  }
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === 'EPERM';
  }
}
