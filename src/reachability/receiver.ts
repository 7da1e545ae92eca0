import { PassThrough } from 'node:stream';
import ipaddr from 'ipaddr.js';
import { profileOf } from '../cni/profiles.js';
import type { Cni, Transport } from '../model/cluster.js';
import { messageOf } from '../model/errors.js';
import { familyOf } from '../util/ip.js';
import { linesOf } from '../util/text.js';
import type { End, Wire } from './path.js';
import script from './receive.sh';

/** What a machine saw: the nonces, or only how many packets came, or why it cannot say. */
export interface Reception {
  nonces: Set<string>;
  counted?: number;
  trouble?: string;
}

export interface Receiver {
  /** Waits up to `patienceMs` for the nonces, then ends the watch. Never rejects. */
  finish(nonces: string[], patienceMs: number): Promise<Reception>;
}

const startMs = 15_000;

/** The first arguments of both scripts. */
export function wireArgs(end: End, wire: Wire): string[] {
  const [protocol, port] = wire.protocol === 'ip' ? [wire.number, 0] : [17, wire.port];
  return [familyOf(end.address), protocol, port].map(String);
}

function hexOf(address: string): string {
  return Buffer.from(ipaddr.parse(address).toByteArray()).toString('hex');
}

/** Tells receive.sh how a node drops the tunnel packets of a host that is not one yet. */
export const noDrops = { cni: '', chain: '', rule: '', pins: '', table: '' };
export type Drops = typeof noDrops;

export function strangerDrops(cni: Cni, transport: Transport): Drops {
  const { title, strangers: it } = profileOf(cni);
  const rule = it?.rule(transport);
  return it && rule ? { cni: title, chain: it.chain, rule, pins: it.pins, table: it.nftTable } : noDrops;
}

/** Resolves once `end` is watching for datagrams from the senders, or has failed to. */
export async function startReceiver(end: End, wire: Wire, senders: End[], drops: Drops): Promise<Receiver> {
  const [stdin, stdout] = [new PassThrough(), new PassThrough({ encoding: 'latin1' })];
  let output = '';
  let failure: string | undefined;
  let ended = false;
  let onChange = (): void => {};
  stdout.on('data', (text: string) => {
    output += text;
    onChange();
  });

  const running = end.shell
    .run(script, {
      args: [...wireArgs(end, wire), ...senders.map(({ address }) => hexOf(address))],
      env: drops,
      stdin,
      stdout,
    })
    .catch((error: unknown) => (failure = messageOf(error)))
    .finally(() => {
      ended = true;
      onChange();
    });

  const until = (condition: () => boolean, limitMs: number): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, limitMs);
      onChange = () => {
        if (!ended && !condition()) return;
        clearTimeout(timer);
        resolve();
      };
      onChange();
    });
  const starting = (prefix: string): string[] =>
    linesOf(output.slice(0, output.lastIndexOf('\n') + 1))
      .filter((line) => line.startsWith(prefix))
      .map((line) => line.slice(prefix.length));
  const hasCounter = (): boolean => starting('counter ').length > 0;
  const isReady = (): boolean =>
    output.startsWith('sockets') ? starting('starting ').length >= senders.length : hasCounter();

  await until(() => isReady() || starting('socat[').length + starting('blind ').length > 0, startMs);
  const wasReady = isReady();

  return {
    async finish(nonces, patienceMs) {
      if (wasReady)
        await until(() => nonces.every((nonce) => output.includes(nonce)), hasCounter() ? patienceMs / 10 : patienceMs);
      stdin.end();
      await running;

      const [before, after] = starting('counter ').map((text) => Number.parseInt(text, 10));
      // A counter that went down was reset meanwhile.
      const counted = before !== undefined && after !== undefined && after >= before ? after - before : undefined;
      const listened = wasReady && (counted !== undefined || output.startsWith('sockets'));
      const why = failure ?? starting('blind ')[0] ?? starting('socat[')[0]?.replace(/.*: /, 'socat failed: ');
      return {
        nonces: new Set(nonces.filter((nonce) => output.includes(nonce))),
        counted,
        trouble:
          counted === undefined && (why ?? !listened)
            ? `${end.name} could not watch for packets: ${why ?? 'no result'}`
            : undefined,
      };
    },
  };
}
