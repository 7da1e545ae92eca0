import { isFindingId } from '../findings/catalogue.js';
import processes from '../host/processes.sh';
import { turnWaitMs, wholeChange } from '../host/whole-change.js';
import { NodejoinError } from '../model/errors.js';
import type { Leftover } from '../model/leftovers.js';
import type { Shell } from '../model/shell.js';
import { backupEnv, backupFolder } from '../transfer/backup.js';
import backupScript from '../transfer/backup.sh';
import { linesOf } from '../util/text.js';
import cleanScript from './clean.sh';
import guards from './guards.sh';
import observe from './observe.sh';
import retireScript from './retire.sh';

/**
 * What writes rules goes before the rules, and rules before the sets that they use. Links and files go last: they are
 * the traces by which a second attempt knows that a route or a shared name is the component's.
 */
const order: Leftover['kind'][] = [
  'kubelet',
  'containers',
  'mount',
  'iptables',
  'nft-table',
  'ipset',
  'virtual-server',
  'routing-rule',
  'address',
  'route',
  'link',
  'path',
];

export function fieldsOf(leftover: Leftover): (string | number)[] {
  switch (leftover.kind) {
    case 'kubelet':
      return [];
    case 'containers':
      return [leftover.runtime];
    case 'mount':
    case 'path':
    case 'admin-kubeconfig':
    case 'backed-up-key':
      return [leftover.path];
    case 'iptables':
      return [leftover.command, leftover.table, leftover.chainPattern, leftover.rulePattern];
    case 'nft-table':
      return [leftover.family, leftover.name];
    case 'ipset':
    case 'link':
      return [leftover.name];
    case 'virtual-server':
      return [leftover.protocol, leftover.service];
    case 'routing-rule':
    case 'route':
      return [leftover.family, leftover.text];
    case 'address':
      return [leftover.link, leftover.address];
  }
}

function planLine(leftover: Leftover): string {
  const fields = [leftover.kind, ...fieldsOf(leftover)].map(String);
  // Cut at a tab or a line break, a name could stand for its parent folder.
  const odd = fields.find((field) => /[\t\n]/.test(field));
  if (odd === undefined) return fields.join('\t');
  throw new NodejoinError(`Cannot clean ${JSON.stringify(odd)}: its name holds a tab or a line break.`, {
    code: 'clean-failed',
    remedy: 'Remove it yourself and run the same command again.',
  });
}

async function runGuarded(
  shell: Shell,
  what: string,
  script: string,
  runId: string,
  args: string[] = [],
): Promise<string> {
  const whole = wholeChange([processes, observe, backupScript, guards, script].join('\n'));
  const { code, stdout, stderr } = await shell.run(whole, {
    env: backupEnv(runId),
    args,
    timeoutMs: turnWaitMs + 600_000,
  });
  const backup = /^backup (.+)$/m.exec(stdout)?.[1];
  if (code === 0 && backup) return backup;

  const [, id = '', found] = /^refused (\S+) (.*)$/m.exec(stdout) ?? [];
  if (isFindingId(id)) {
    throw new NodejoinError(`Refused to ${what} on ${shell.name} (${id}): found ${found}`, {
      code: id,
      outcome: 'blocked',
      remedy: `Run "nodejoin check ${shell.name}" to see where the host stands now.`,
    });
  }
  const said = linesOf(stderr).slice(-8);
  throw new NodejoinError(`Could not ${what} on ${shell.name}: ${said.at(-1) ?? `exit code ${code}`}`, {
    code: 'clean-failed',
    evidence: said.join('\n'),
    remedy: `Mend that and run the same command again. What was removed so far is in ${backupFolder} on ${shell.name}.`,
  });
}

/** Removes leftovers, and gives the folder on the host that holds the backup. The paths of `credentials` stay out of it. */
export async function clean(
  shell: Shell,
  leftovers: Leftover[],
  runId: string,
  credentials: string[] = [],
): Promise<string> {
  const plan = leftovers.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind)).map(planLine);
  // As arguments, which arrive whole or not at all. On stdin, a path that was cut off could name its parent folder.
  return runGuarded(shell, 'remove the leftovers', cleanScript, runId, [credentials.join('\n'), ...plan]);
}

/** Makes sure that a kubelet of this cluster cannot register again. Its credentials go with no backup. */
export function retireKubelet(shell: Shell, runId: string): Promise<string> {
  return runGuarded(shell, 'retire the kubelet', retireScript, runId);
}
