import { Writable } from 'node:stream';
import { NodejoinError } from '../../model/errors.js';
import type { Shell } from '../../model/shell.js';
import type { Ending } from '../observation.js';
import { enter } from '../pods/scripts.js';
import type { Strain } from '../strain.js';
import exchange from './exchange.sh';

export interface Exchange {
  /** `datagram` waits for one reply, `stream` reads until the other side closes, `send` reads nothing. */
  kind: 'datagram' | 'stream' | 'send' | 'curl';
  /** In socat's notation, built from IP addresses and numbers only. For `curl`, whose payload is a URL, as `--resolve` has it. */
  address: string;
  payload?: Buffer;
  seconds?: number;
}

export interface Reply {
  ending: Ending;
  note: string;
  /** The first kilobyte. */
  bytes: Buffer;
}

/** A place from which packets are sent: a pod's network namespace, or a host's. */
export type Vantage = (exchange: Exchange) => Promise<Reply>;

export interface PodProcess {
  pid: string;
  containerId: string;
}

interface Queued {
  exchange: Exchange;
  resolve: (reply: Reply) => void;
  reject: (error: unknown) => void;
}

const defaultSeconds = 2;
const exchangesAtOnce = 48;
// On a slow host, more would use up each other's time limits just by starting.
const slowExchangesAtOnce = 4;

const complaints: [RegExp, Ending, string][] = [
  [/Connection refused/, 'refused', 'refused'],
  [/No route to host|Network is unreachable/, 'unreachable', 'no route to host'],
  [/Operation not permitted|Permission denied/, 'unreachable', 'not permitted'],
  [/Message too long/, 'unreachable', 'too large for the path'],
  [/Connection reset/, 'refused', 'reset'],
  [/timed out/, 'timeout', 'no answer'],
];

function parseReply(fields: string[], kind: Exchange['kind']): Reply {
  const bytes = Buffer.from(/^reply (.*)/.exec(fields.at(-1) ?? '')?.[1] ?? '', 'base64');
  if (bytes.length > 0 || (kind === 'send' && fields.includes('exit 0'))) return { ending: 'ok', note: 'ok', bytes };
  const said = fields.filter((field) => !/^exit \d+$|^reply |^\d+\+\d+ records|bytes.* copied/.test(field)).join(' ');
  const known = complaints.find(([pattern]) => pattern.test(said));
  if (known) return { ending: known[1], note: known[2], bytes };
  if (fields.includes('exit 124')) return { ending: 'timeout', note: 'no answer', bytes };
  if (!said) return { ending: 'wrong', note: 'closed without an answer', bytes };
  return { ending: 'error', note: said.replace(/^.*? socat\[\d+\] E /, ''), bytes };
}

function lineReader(onLine: (line: string) => void): Writable {
  let partial = '';
  return new Writable({
    write(chunk: Buffer, _encoding, next): void {
      const lines = (partial + chunk.toString()).split('\n');
      partial = lines.pop() ?? '';
      lines.forEach(onLine);
      next();
    },
  });
}

/** What a verification sets for all its exchanges. */
export interface Limits {
  signal: AbortSignal;
  /** How many times their usual time limits they get. */
  patience: number;
  strain?: Strain;
}

async function runBatch(
  shell: Shell,
  pod: PodProcess | undefined,
  batch: Queued[],
  { signal, patience, strain }: Limits,
): Promise<void> {
  const extra = strain?.extraSeconds ?? 0;
  const stdin = batch
    .map(({ exchange: { kind, seconds = defaultSeconds, address, payload } }, index) =>
      [index, kind, (seconds * patience + extra).toFixed(1), address, payload?.toString('base64') ?? '', '\n'].join(
        ' ',
      ),
    )
    .join('');
  const stdout = lineReader((line) => {
    const [index, ...fields] = line.split('\t');
    if (index === 'lag') return strain?.note(shell.name, Number(fields[1]) - Number(fields[0]));
    const queued = index ? batch[Number(index)] : undefined;
    queued?.resolve(parseReply(fields, queued.exchange.kind));
  });
  const atOnce = patience > 1 ? slowExchangesAtOnce : exchangesAtOnce;
  const env = { NODEJOIN_AT_ONCE: String(atOnce) };
  const options = {
    stdin,
    stdout,
    signal,
    env,
    timeoutMs: (30 * patience + extra) * 1000 * Math.ceil(batch.length / atOnce),
  };
  const { code, stderr } = pod
    ? await shell.run(enter, {
        ...options,
        args: [pod.pid, pod.containerId],
        env: { ...env, NODEJOIN_SCRIPT: exchange },
      })
    : await shell.run(exchange, options);
  // For the exchanges that got no line; it does nothing to those already resolved.
  throw new NodejoinError(`Could not send probes from ${shell.name}: ${stderr.trim() || `exit code ${code}`}`, {
    code: code === 9 ? 'sandbox-gone' : 'probe-failed',
    remedy: `Check that nsenter and socat work for root on ${shell.name}, and verify it again.`,
  });
}

/** Exchanges asked for in the same turn travel in one script and run side by side; each resolves as soon as it ends. */
export function vantageOf(shell: Shell, pod: PodProcess | undefined, limits: Limits): Vantage {
  const queue: Queued[] = [];
  const flush = (): void => {
    while (queue.length > 0) {
      const batch = queue.splice(0, exchangesAtOnce);
      runBatch(shell, pod, batch, limits).catch((error: unknown) => batch.forEach(({ reject }) => reject(error)));
    }
  };
  return (exchange) =>
    new Promise((resolve, reject) => {
      if (queue.push({ exchange, resolve, reject }) === 1) setImmediate(flush);
    });
}
