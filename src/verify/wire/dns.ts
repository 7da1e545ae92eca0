import { randomInt } from 'node:crypto';
import { isIP } from 'node:net';
import dnsPacket from 'dns-packet';
import { attempt } from '../../util/attempt.js';
import { linesOf } from '../../util/text.js';
import type { Ending, Protocol } from '../observation.js';
import { socketAddress } from './sockets.js';
import type { Vantage } from './vantage.js';

export interface Resolver {
  servers: string[];
  search: string[];
  ndots: number;
}

export interface Question {
  name: string;
  family: 4 | 6;
  via?: Protocol;
  seconds?: number;
}

/** `ok` with no addresses means that the server knows there are none. */
export interface Answer {
  /** The full name that was asked. */
  name: string;
  ending: Ending;
  note: string;
  addresses: string[];
}

export function parseResolver(text: string): Resolver {
  const lines = linesOf(text).map((line) => line.split(/\s+/));
  const valuesOf = (key: string): string[][] => lines.filter(([word]) => word === key).map((words) => words.slice(1));
  return {
    servers: valuesOf('nameserver').flatMap(([server = '']) => (isIP(server) ? server : [])),
    search: (valuesOf('search').at(-1) ?? []).map((suffix) => suffix.replace(/\.$/, '')).filter(Boolean),
    ndots: Number(/\bndots:(\d+)/.exec(valuesOf('options').flat().join(' '))?.[1] ?? 1),
  };
}

function readAnswer(bytes: Buffer, id: number, name: string): Answer {
  const packet = attempt(() => dnsPacket.decode(bytes));
  if (!packet) return { name, ending: 'wrong', note: 'the answer is not DNS', addresses: [] };
  if (packet.id !== id) return { name, ending: 'wrong', note: 'the answer is to another question', addresses: [] };
  const { rcode } = packet as { rcode?: string };
  if (rcode !== 'NOERROR' && rcode !== 'NXDOMAIN') return { name, ending: 'wrong', note: `${rcode}`, addresses: [] };
  const addresses = (packet.answers ?? []).flatMap((record) =>
    record.type === 'A' || record.type === 'AAAA' ? record.data : [],
  );
  return { name, ending: 'ok', note: addresses.join(', ') || 'no such name', addresses };
}

export async function query(from: Vantage, server: string, question: Question): Promise<Answer> {
  const { name, family, via = 'udp', seconds } = question;
  const id = randomInt(65_536);
  const packet: dnsPacket.Packet = {
    type: 'query',
    id,
    flags: dnsPacket.RECURSION_DESIRED,
    questions: [{ type: family === 4 ? 'A' : 'AAAA', name }],
  };
  const { ending, note, bytes } = await from({
    kind: via === 'udp' ? 'datagram' : 'stream',
    address: socketAddress(via, server, 53),
    payload: via === 'udp' ? dnsPacket.encode(packet) : dnsPacket.streamEncode(packet),
    seconds,
  });
  if (ending !== 'ok') return { name, ending, note, addresses: [] };
  return readAnswer(via === 'udp' ? bytes : bytes.subarray(2), id, name);
}

/** Asks the pod's servers in turn, as the C library does. */
export async function queryResolver(from: Vantage, resolver: Resolver, question: Question): Promise<Answer> {
  let answer: Answer = { name: question.name, ending: 'error', note: 'resolv.conf names no server', addresses: [] };
  for (const server of resolver.servers.slice(0, 3)) {
    answer = await query(from, server, question);
    if (answer.ending === 'ok') break;
  }
  return answer;
}

/** The full names that a resolver tries for `name`, in order. */
export function searchOrder(name: string, { search, ndots }: Resolver): string[] {
  if (name.endsWith('.')) return [name.slice(0, -1)];
  const suffixed = search.map((suffix) => `${name}.${suffix}`);
  return name.split('.').length > ndots ? [name, ...suffixed] : [...suffixed, name];
}

/** Looks a name up as a program in the pod would. Without a hit, it gives the first failure, else the last "no". */
export async function lookUp(from: Vantage, resolver: Resolver, question: Question): Promise<Answer> {
  const misses: Answer[] = [];
  for (const name of searchOrder(question.name, resolver)) {
    const answer = await queryResolver(from, resolver, { ...question, name });
    if (answer.addresses.length > 0) return answer;
    misses.push(answer);
    // glibc goes on after a SERVFAIL, but not after silence.
    if (answer.ending !== 'ok' && answer.ending !== 'wrong') break;
  }
  return misses.find(({ ending }) => ending !== 'ok') ?? (misses.at(-1) as Answer);
}
