import type { FactSection, TimeDaemon, TimeSyncFacts } from '../../model/facts.js';
import { isLoopback } from '../../util/ip.js';
import { linesOf } from '../../util/text.js';
import { blocksOf, wordsOf } from './blocks.js';
import script from './time-sync.sh';

const daemons: TimeDaemon[] = ['chrony', 'ntpd', 'timesyncd'];

// In the words of chronyc, ntpq and timedatectl.
const inSync = /^Leap status\s*: (Normal|Insert|Delete)|\bleap=(00|01|10)\b|synchronized: yes/m;
// With `local stratum` and no source that answers, chrony follows itself and calls that normal.
const ownClock = /^Reference ID\s*: (7F7F0101|127\.127\.1\.1)\b/m;

function sourcesOf(line: string): TimeSyncFacts['sources'] {
  if (line.startsWith('NTP=')) return wordsOf(line.slice(4)).map((address) => ({ kind: 'server', address }));
  const [kind, address] = wordsOf(line);
  // ntpd writes its reference clocks as loopback addresses.
  return (kind === 'server' || kind === 'pool') && address && !isLoopback(address) ? [{ kind, address }] : [];
}

export const timeSyncSection: FactSection<TimeSyncFacts> = {
  script,
  timeoutSeconds: 15,
  parse(output) {
    const { daemon = '', status = '', sources = '', serves = '' } = blocksOf(output);
    const listed = linesOf(sources).flatMap(sourcesOf);
    return {
      daemon: daemons.find((name) => name === daemon.trim()) ?? null,
      synchronized: inSync.test(status) && !ownClock.test(status),
      ...(ownClock.test(status) && serves.trim() && { servesOwnClock: true }),
      sources: [...new Map(listed.map((source) => [source.address, source])).values()],
    };
  },
};
