// How tests watch and steer the stand-in: files on the bastion, described in docs/lab.md.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const FOLDER = '/run/kk-stand-in';
const PAUSE_LIMIT_MS = 300_000;

const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

export function recordCall(args, configFile) {
  mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
  const call = { pid: process.pid, args, zone: process.env.KKZONE, config: read(configFile) };
  appendFileSync(`${FOLDER}/calls`, `${JSON.stringify(call)}\n`);
}

/** A token counts from when kk has it: one that it never heard of is known to nobody. */
export function recordToken(token) {
  appendFileSync(`${FOLDER}/tokens`, `${token}\n`);
}

/** Waits here for as long as the file `pause-at` names this step. */
export async function pausePoint(step) {
  const wanted = () => read(`${FOLDER}/pause-at`).trim() === step;
  if (!wanted()) return;
  writeFileSync(`${FOLDER}/paused`, String(process.pid));
  const deadline = Date.now() + PAUSE_LIMIT_MS;
  while (wanted() && Date.now() < deadline) await sleep(50);
  rmSync(`${FOLDER}/paused`, { force: true });
}
