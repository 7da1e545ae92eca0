import type { Shell } from '../model/shell.js';
import { linesOf } from '../util/text.js';
import script from './reach-api.sh';

/** Why this machine cannot open a new connection to the API there; undefined if it can. */
export async function apiRefusal(shell: Shell, host: string, port: number): Promise<string | undefined> {
  const { code, stderr } = await shell.run(script, { args: [host, String(port)] });
  return code === 0 ? undefined : (linesOf(stderr).at(-1) ?? 'no answer in 5 s');
}
