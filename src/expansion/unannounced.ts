// Hosts that a run set out to add, and that the webhook has not heard of. One empty file for each, so a kill tears none.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256Hex } from '../util/sha256.js';

const folderOf = (stateFolder: string, inventoryPath: string): string =>
  join(stateFolder, `unannounced-${sha256Hex(inventoryPath).slice(0, 12)}`);

export function readUnannounced(stateFolder: string, inventoryPath: string): string[] {
  const folder = folderOf(stateFolder, inventoryPath);
  return existsSync(folder) ? readdirSync(folder) : [];
}

export function noteUnannounced(stateFolder: string, inventoryPath: string, names: string[]): void {
  const folder = folderOf(stateFolder, inventoryPath);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of names) writeFileSync(join(folder, name), '');
  } catch {
    // A full disk must not stop a join. The post is then lost only if this run is killed too.
  }
}

/** Forgets all but these. */
export function keepUnannounced(stateFolder: string, inventoryPath: string, names: string[]): void {
  for (const name of readUnannounced(stateFolder, inventoryPath)) {
    if (!names.includes(name)) rmSync(join(folderOf(stateFolder, inventoryPath), name), { force: true });
  }
}
