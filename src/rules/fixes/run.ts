import firewallLibrary from '../../host/stop-firewall.sh';
import { turnWaitMs, wholeChange } from '../../host/whole-change.js';
import type { FixName, ScriptStep } from '../../model/plan.js';
import type { Run } from '../../model/session.js';
import { mustRun, type Shell } from '../../model/shell.js';
import { backupEnv } from '../../transfer/backup.js';
import backupScript from '../../transfer/backup.sh';
import { unique } from '../../util/collections.js';
import keepHostsFile from './keep-hosts-file.sh';
import keepSettings from './keep-settings.sh';
import library from './library.sh';
import linkResolver from './link-resolver.sh';
import noProxy from './no-proxy.sh';
import startUnit from './start-unit.sh';
import stopFirewall from './stop-firewall.sh';
import swapOff from './swap-off.sh';
import sysctl from './sysctl.sh';
import timeSync from './time-sync.sh';
import unmanageLinks from './unmanage-links.sh';

const fixes: Record<FixName, string> = {
  'keep-hosts-file': keepHostsFile,
  'keep-settings': keepSettings,
  'link-resolver': linkResolver,
  'no-proxy': noProxy,
  'start-unit': startUnit,
  'stop-firewall': firewallLibrary + stopFirewall,
  'swap-off': swapOff,
  sysctl,
  'time-sync': timeSync,
  'unmanage-links': unmanageLinks,
};

/** `what` completes "Could not ...". Gives the script's notes for the report. */
export async function runFix(
  shell: Shell,
  run: Pick<Run, 'id' | 'kill'>,
  what: string,
  { fix, args }: Omit<ScriptStep, 'kind'>,
): Promise<string | undefined> {
  const options = { args, env: backupEnv(run.id), timeoutMs: turnWaitMs + 300_000, signal: run.kill };
  const output = await mustRun(shell, what, wholeChange(backupScript + library + fixes[fix]), options);
  return unique([...output.matchAll(/^note: (.*)$/gm)].map(([, note]) => note)).join('; ') || undefined;
}
