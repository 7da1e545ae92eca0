import type { ConfigHost, KubeKeyConfig } from '../model/kubekey.js';
import { unique } from '../util/collections.js';

// Edits of the text of /etc/hosts. Lines that an edit does not concern keep their bytes.

type Named = Pick<ConfigHost, 'name' | 'internalAddress' | 'internalAddressV6'>;

const blockStart = '# kubekey hosts BEGIN';
const blockEnd = '# kubekey hosts END';
/** kk 4 keeps the API endpoint in a block of its own. */
const endpointBlockEnd = '# kubekey kubernetes control_plane_endpoint END';

const pins = /^# nodejoin: while kk runs BEGIN\n[^]*?^# nodejoin: while kk runs END\n/gm;

function fieldsOf(line: string): string[] {
  return line.replace(/#.*/, '').trim().split(/\s+/);
}

function names(line: string, name: string): boolean {
  return fieldsOf(line).slice(1).includes(name);
}

/** The addresses that the file gives a name, in order and once each. */
export function addressesOf(text: string, name: string): string[] {
  return unique(text.split('\n').flatMap((line) => (names(line, name) ? fieldsOf(line).slice(0, 1) : [])));
}

/** Makes `name` stand for exactly these addresses, inside the block that kk will replace next time. */
export function withAddresses(text: string, name: string, addresses: string[]): string {
  if (addressesOf(text, name).join() === addresses.join()) return text;
  const lines = text.split('\n').flatMap((line) => {
    if (!names(line, name)) return [line];
    const others = fieldsOf(line).filter((field) => field !== name);
    return others.length > 1 ? [others.join(' ')] : [];
  });
  const marker = [endpointBlockEnd, blockEnd]
    .map((end) => lines.findIndex((line) => line.trim() === end))
    .find((at) => at >= 0);
  const at = marker ?? (lines.at(-1) === '' ? lines.length - 1 : lines.length);
  return lines.toSpliced(at, 0, ...addresses.map((address) => `${address}  ${name}`)).join('\n');
}

/** Ends the file with an empty block, unless it has kk's already. */
export function withBlock(text: string): string {
  return text.includes(blockStart) ? text : `${text}${/[^\n]$/.test(text) ? '\n' : ''}${blockStart}\n${blockEnd}\n`;
}

/** Adds the config's hosts that kk's block lacks because kk's private copy left them out. */
export function withCompleteBlock(text: string, config: KubeKeyConfig, domain: string): string {
  const lines = text.split('\n');
  const [start, end] = [blockStart, blockEnd].map((marker) => lines.findIndex((line) => line.trim() === marker));
  if (start === undefined || end === undefined || start < 0 || end < start) return text;
  const listed = new Set(lines.slice(start, end).flatMap((line) => fieldsOf(line).slice(1)));
  const missing = config.hosts.filter((host) => !listed.has(host.name) && host.name !== 'localhost');
  return lines.toSpliced(end, 0, ...missing.flatMap((host) => blockLines(host, config, domain))).join('\n');
}

/** Names these hosts in a block of our own, which outlasts kk's rewriting of its block. */
export function withPins(text: string, hosts: Named[], config: KubeKeyConfig, domain: string): string {
  const lines = hosts.flatMap((host) => blockLines(host, config, domain));
  const rest = withoutPins(text).replace(/[^\n]$/, '$&\n');
  return `${rest}# nodejoin: while kk runs BEGIN\n${lines.join('\n')}\n# nodejoin: while kk runs END\n`;
}

export function withoutPins(text: string): string {
  return text.replace(pins, '');
}

function blockLines(
  { name, internalAddress, internalAddressV6 }: Named,
  config: KubeKeyConfig,
  domain: string,
): string[] {
  const long = `${name}.${config.settings.clusterName ?? (config.format === 'v4' ? 'kubekey' : 'cluster.local')}`;
  const aliases = config.format === 'v4' ? ` ${name} ${long} ${long}.${domain}` : `  ${long} ${name}`;
  return [internalAddress, internalAddressV6].flatMap((address) => (address ? [address + aliases] : []));
}
