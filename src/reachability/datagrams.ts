import { randomBytes } from 'node:crypto';
import { messageOf } from '../model/errors.js';
import { groupBy } from '../util/collections.js';
import { linesOf } from '../util/text.js';
import { attempts, type End, type Path, type Result, untilClear, type Wire, withRetries } from './path.js';
import { type Reception, startReceiver, wireArgs, type Drops } from './receiver.js';
import sendScript from './send.sh';

/** Enough packets that a stray one cannot pass for them on a counter. */
const burst = 8;
const patienceMs = 250;

interface Probe {
  path: Path;
  nonce: string;
}

/** Gives the reason for each nonce that could not be sent. */
async function send(from: End, wire: Wire, probes: Probe[]): Promise<[string, string][]> {
  const args = [
    ...wireArgs(from, wire),
    `${burst}`,
    from.address,
    ...probes.flatMap(({ nonce, path }) => [nonce, path.to.address]),
  ];
  try {
    const { code, stdout, stderr } = await from.shell.run(sendScript, { args, timeoutMs: 20_000 });
    if (code !== 0) throw new Error(stderr.trim());
    return linesOf(stdout).map((line) => [
      line.replace(/ .*/, ''),
      `${from.name} could not send: ${line.replace(/^\S+ /, '')}`,
    ]);
  } catch (error) {
    return probes.map(({ nonce }) => [nonce, `${from.name} could not send: ${messageOf(error)}`]);
  }
}

/** Undefined when a counter shows that only some of several senders got through. */
function resultOf(nonce: string, senders: number, { nonces, counted, trouble }: Reception): Result | undefined {
  if (nonces.has(nonce)) return { status: 'open' };
  if (trouble) return { status: 'untested', detail: trouble };
  if (counted === undefined || counted < burst / 2) {
    return { status: 'blocked', detail: `${attempts} bursts of ${burst} packets were lost` };
  }
  return senders === 1 || counted >= senders * burst ? { status: 'open' } : undefined;
}

/** Two commands on each machine at most, however many paths there are. */
async function exchange(paths: Path[], wire: Wire, drops: Drops, patience: number): Promise<Map<Path, Result>> {
  const probes = paths.map((path) => ({ path, nonce: `nodejoin-${randomBytes(8).toString('hex')}` }));
  const receivers = await Promise.all(
    [...groupBy(probes, ({ path }) => path.to)].map(async ([to, own]) => ({
      own,
      receiver: await startReceiver(
        to,
        wire,
        own.map(({ path }) => path.from),
        drops,
      ),
    })),
  );
  const sending = [...groupBy(probes, ({ path }) => path.from)].map(([from, own]) => send(from, wire, own));
  const unsent = new Map((await Promise.all(sending)).flat());

  const results = new Map<Path, Result>();
  await Promise.all(
    receivers.map(async ({ own, receiver }) => {
      const sent = own.map(({ nonce }) => nonce).filter((nonce) => !unsent.has(nonce));
      const reception = await receiver.finish(sent, patience);
      for (const { path, nonce } of own) {
        const detail = unsent.get(nonce);
        const result: Result | undefined = detail
          ? { status: 'untested', detail }
          : resultOf(nonce, sent.length, reception);
        if (result) results.set(path, result);
      }
    }),
  );
  return results;
}

/** Sends real UDP or IPIP packets along paths that share a wire and a direction. */
export function testDatagrams(
  paths: Path[],
  wire: Wire,
  drops: Drops,
  signal: AbortSignal,
): Promise<Map<Path, Result>> {
  return withRetries(paths, signal, (pending, attempt) =>
    untilClear(pending, signal, (turn) => exchange(turn, wire, drops, patienceMs * attempt)),
  );
}
