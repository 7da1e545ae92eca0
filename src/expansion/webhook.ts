import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import type { Webhook } from '../model/settings.js';
import { fillBody } from '../settings/body-template.js';
import { reveal } from '../settings/secrets.js';
import { jsonOf } from '../util/attempt.js';
import { unique } from '../util/collections.js';
import { overwrite } from '../util/overwrite.js';
import { redactProse, redactValues } from '../util/secrets.js';
import { sha256Hex } from '../util/sha256.js';
import { secretsWithin } from '../util/spot-secrets.js';
import { summaryOf, type ExpansionEvent } from './summary.js';

/** What the webhook knows. It is kept on the bastion, since one thing to report is that the cluster does not answer. */
interface Told {
  troubles: string;
  /** Hosts that were added while the webhook was down. */
  owed: string[];
}

export function toldFile(stateFolder: string, inventoryPath: string): string {
  return join(stateFolder, `webhook-${sha256Hex(inventoryPath).slice(0, 12)}.json`);
}

async function readTold(file: string): Promise<Told> {
  const { troubles = '', owed } = jsonOf<Told>(await readFile(file, 'utf8').catch(() => '')) ?? {};
  return Array.isArray(owed) ? { troubles, owed } : { troubles: '', owed: [] };
}

function troublesOf({ held, failed, errors }: ExpansionEvent): string {
  return [...held, ...failed.map(({ name, cause }) => `${name}:${cause}`), ...errors.map(({ id }) => id)]
    .sort()
    .join(' ');
}

function bodyOf({ body }: Webhook, event: ExpansionEvent): string {
  if (body === undefined) return JSON.stringify(event);
  const failed = event.failed.map(({ name }) => name).join(', ');
  return fillBody(body, { ...event, added: event.added.join(', '), held: event.held.join(', '), failed });
}

/** What a server's reply may repeat: the address and the headers, whole or in part, and a key in the body. */
function privateParts(url: string, headers: string[], body = ''): string[] {
  const [, path = '', query = ''] = /^[^/]*\/\/[^/?]*([^?#]*)\??([^#]*)/.exec(url) ?? [];
  const values = query.split('&').map((pair) => pair.replace(/^[^=]*=/, ''));
  // The other segments are words such as "hooks".
  const segments = path
    .split('/')
    .filter((segment, at, all) => at === all.length - 1 || !/^[a-z]{0,12}$/.test(segment));
  const credentials = headers.map((value) => value.replace(/^\w+ +/, ''));
  const parts = [url, path, ...segments, ...values, ...new URLSearchParams(query).values(), ...headers, ...credentials];
  return [...parts.filter((part) => part.length >= 4), ...[url, body].flatMap(secretsWithin)];
}

/** Gives the cause of a failure. */
async function post(webhook: Webhook, event: ExpansionEvent): Promise<string | undefined> {
  let secrets: string[] = [];
  try {
    const url = reveal(webhook.url).trim();
    const given = Object.entries(webhook.headers).map(([name, value]) => [name, reveal(value).trim()] as const);
    secrets = privateParts(
      url,
      given.map(([, value]) => value),
      webhook.body,
    );
    const headers = new Headers({ 'content-type': 'application/json' });
    for (const [name, value] of given) headers.set(name, value);
    const signal = AbortSignal.timeout(webhook.timeoutMs);
    // A redirect would turn the POST into a GET, and could carry the headers elsewhere.
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body: bodyOf(webhook, event),
      signal,
      redirect: 'manual',
    });
    const answer = (await response.text()).slice(0, 100_000);
    // DingTalk and WeCom refuse a message with status 200 and an error code.
    if (response.ok && !/"errcode":\s*-?[1-9]/.test(answer)) return undefined;
    // Masked before it is cut short, since half a secret would not be recognised.
    return `HTTP ${response.status} ${redactValues(answer, secrets).slice(0, 200)}`.trim();
  } catch (error) {
    const { cause } = error as Error;
    return redactValues(errnoOf(cause) ?? messageOf(cause ?? error), secrets);
  }
}

/** Posts the event if it holds news. Never throws: it gives the cause of a failure, and the next run tries again. */
export async function notifyOfChange(
  webhook: Webhook,
  file: string,
  latest: ExpansionEvent,
): Promise<string | undefined> {
  const told = await readTold(file);
  const added = unique([...told.owed, ...latest.added]);
  const troubles = troublesOf(latest);
  if (added.length === 0 && troubles === told.troubles) return undefined;
  const errors = latest.errors.map(({ id, summary }) => ({ id, summary: redactProse(summary) }));
  const event = { ...latest, added, errors, summary: summaryOf({ ...latest, added, errors }) };
  const failure = await post(webhook, event);
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await overwrite(file, JSON.stringify(failure ? { ...told, owed: added } : { troubles, owed: [] }));
  } catch {
    // The same news is then posted again, which is the safer way to be wrong.
  }
  return failure;
}
