import { invalidInput } from '../model/errors.js';
import { withoutFix } from '../model/report.js';
import { listOf } from '../util/text.js';
import { hostNames } from './host-names.js';
import { reportOn, type Command } from './invocation.js';
import { cordonFaulty } from './phases/cordon.js';
import { prove } from './phases/prove.js';
import { openSession } from './session.js';
import { openWorkspace } from './workspace.js';

export const verify: Command = async (invocation, words) => {
  const { options } = invocation;
  if (Boolean(options.all) === words.length > 0) {
    throw invalidInput('verify takes either the names of nodes or --all.', {
      code: 'usage',
      remedy: 'See `nodejoin verify --help`.',
    });
  }
  const named = hostNames(words, options);
  const session = await openSession(invocation, await openWorkspace(options), named);
  const nodeNames = session.cluster.nodes.map(({ name }) => name);
  const strangers = named.filter((name) => !nodeNames.includes(name));
  if (strangers.length > 0) {
    throw invalidInput(`The cluster has no Node called ${listOf(strangers)}; it has ${listOf(nodeNames, 8)}.`, {
      code: 'node-unknown',
      remedy: 'Check the name, or join the host with `nodejoin add`.',
    });
  }

  const names = (options.all ? nodeNames : named).filter((name) => {
    const host = reportOn(invocation, name);
    if (session.node(name)?.registered) return true;
    host.outcome = 'unverified';
    host.state = session.node(name)?.hold ? 'half-joined' : 'unknown';
    host.findings.push(
      withoutFix({
        id: 'join-failed',
        severity: 'error',
        summary: `No kubelet has registered as ${name}.`,
        evidence: 'Its Node is only a placeholder.',
        remedy: `Run "nodejoin add ${name}".`,
      }),
    );
    return false;
  });
  if (names.length === 0) return;
  const failed = await invocation.ui.phase(`Verifying ${listOf(names, 4)}`, (progress) =>
    prove(invocation, session, names, { starting: false }, progress),
  );
  if (options.cordon) await cordonFaulty(invocation, session, failed);
};
