import { basename } from 'node:path/posix';
import type { FactSection, SysctlFacts } from '../../model/facts.js';
import { groupBy } from '../../util/collections.js';
import { linesOf } from '../../util/text.js';
import { blocksOf, fileLinesOf } from './blocks.js';
import script from './sysctl.sh';

const mainFile = '/etc/sysctl.conf';

/** In a dotted name a slash stands for a dot, as in `net.ipv4.conf.eth0/100.rp_filter`. */
function dotted(key: string): string {
  return /^[^.]*\//.test(key) ? key.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.')) : key;
}

/** By name across the folders, the first folder winning. /etc/sysctl.conf comes where its link does, or else last. */
function inBootOrder(files: string[]): string[] {
  const byName = groupBy(
    files.filter((file) => file !== mainFile),
    (file) => basename(file),
  );
  const ordered = [...byName.keys()].sort().flatMap((name) => byName.get(name)?.slice(0, 1) ?? []);
  const link = ordered.indexOf('/etc/sysctl.d/99-sysctl.conf');
  return link < 0 ? [...ordered, mainFile] : ordered.with(link, mainFile);
}

export const sysctlSection: FactSection<SysctlFacts> = {
  script,
  timeoutSeconds: 15,
  parse(output) {
    const blocks = blocksOf(output);
    const facts: SysctlFacts = { live: {}, atBoot: {}, bootFiles: {} };
    for (const { file, line } of fileLinesOf(blocks.live)) facts.live[dotted(file.replace('/proc/sys/', ''))] = line;

    const settings = groupBy(fileLinesOf(blocks.settings), ({ file }) => file);
    for (const file of inBootOrder(linesOf(blocks.files ?? ''))) {
      for (const { line } of settings.get(file) ?? []) {
        const [, key, value = ''] = /^-?([^=\s]+)\s*=\s*(.*)$/.exec(line) ?? [];
        if (!key) continue;
        facts.atBoot[dotted(key)] = value;
        facts.bootFiles[dotted(key)] = file;
      }
    }
    return facts;
  },
};
