/** The first packet of a connection, unmarked. */
export interface Packet {
  hook: 'input' | 'forward' | 'output';
  protocol: 'tcp' | 'udp' | 'ip';
  /** For `ip`, the protocol's number. A CNI's transport can be spread into a packet as it is. */
  number?: number;
  source: string;
  destination: string;
  port?: number;
  inDevice?: string;
  outDevice?: string;
  /** The bits of its mark that a rule along the way may have set. */
  mayHaveMarks?: number;
}

/** Undefined where the rule tests something that cannot be told from the packet. */
export type Match = boolean | undefined;

export type Test = (packet: Packet, value: string) => Match;

export interface FilterRule {
  text: string;
  tests: ((packet: Packet) => Match)[];
  effect:
    { kind: 'accept' | 'drop' | 'return' } | { kind: 'jump' | 'goto'; chain: string } | { kind: 'mark'; bits: number };
}

export interface Chain {
  name: string;
  hook?: string;
  /** The words of a policy that drops. */
  dropPolicy?: string;
  rules: FilterRule[];
}

/** The chains of one table, by name: what iptables and nftables rules are both read into. */
export type Table = Map<string, Chain>;

const protocolNumbers: Record<string, number> = { tcp: 6, udp: 17, ipencap: 4, ipv4: 4, ipip: 4 };

export function isProtocol({ protocol, number }: Packet, name: string): boolean {
  return (protocolNumbers[name] ?? Number(name)) === (protocolNumbers[protocol] ?? number);
}

/** `range` is `80`, `30000:32767` or `30000-32767`. */
export function isPort({ port }: Packet, range: string): Match {
  const [from, to = from] = range.split(/[:-]/).map(Number);
  if (from === undefined || to === undefined || Number.isNaN(from + to)) return undefined;
  return port !== undefined && port >= from && port <= to;
}

/** A pattern may end in iptables' `+` or nftables' `*`. A packet that names no device is not on the loopback. */
export function isDevice(device: string | undefined, pattern: string): Match {
  if (device === undefined) return pattern === 'lo' ? false : undefined;
  return /[+*]$/.test(pattern) ? device.startsWith(pattern.slice(0, -1)) : device === pattern;
}

export function anyOf(matches: Match[]): Match {
  if (matches.includes(true)) return true;
  return matches.includes(undefined) ? undefined : false;
}

export function negatedIf(negated: boolean, match: Match): Match {
  return match === undefined ? undefined : match !== negated;
}
