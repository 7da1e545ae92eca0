import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { join, resolve } from 'node:path';

export const builtProgram = resolve('dist/main.js');

/** Runs nodejoin in a folder, which also gets its state. */
export function nodejoinIn(folder: string, args: string[], options: SpawnSyncOptions = {}, program = builtProgram) {
  const env = { ...process.env, XDG_STATE_HOME: join(folder, 'state') };
  return spawnSync(process.execPath, [program, ...args], { cwd: folder, env, ...options, encoding: 'utf8' });
}
