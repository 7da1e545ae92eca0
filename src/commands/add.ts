import { invalidInput } from '../model/errors.js';
import { withConsent } from '../workflow/phases/consent.js';
import { liftCordons } from '../workflow/phases/cordon.js';
import { finishJoins, markNodesJoined } from '../workflow/phases/finish.js';
import { confirmFollowUps, fixFollowUps, fixHosts } from '../workflow/phases/fix.js';
import { holdNodes } from '../workflow/phases/hold.js';
import { afterJoinHooks, beforeJoinHooks, onFailureHooks } from '../workflow/phases/hooks.js';
import { joinHosts } from '../workflow/phases/join.js';
import { markMembers } from '../workflow/phases/members.js';
import { planJoins } from '../workflow/phases/plan-joins.js';
import { probeNodes } from '../workflow/phases/probe.js';
import { rebootNodes } from '../workflow/phases/reboot.js';
import { recordInConfig, recordRoles } from '../workflow/phases/record-in-config.js';
import { recordMembers } from '../workflow/phases/record-members.js';
import { dropOverriddenHolds, judgeProofs, releaseNodes } from '../workflow/phases/release.js';
import { moveEntries } from '../workflow/phases/replace.js';
import {
  dropDeadMembers,
  finishNodeless,
  growEtcd,
  prepareRoles,
  spreadLineup,
  startControlPlanes,
} from '../workflow/phases/take-roles.js';
import { beginSurvey, tryHosts } from '../workflow/phases/try.js';
import { readPlan } from '../workflow/plan-file.js';
import type { Phase } from '../workflow/runner.js';
import { check } from './check.js';
import type { Command } from './command.js';
import { openJob } from './open-job.js';

/** A phase takes the hosts that are still on their way, and does for each what its plan has, and no more. */
export const joinPhases: Phase[] = [
  dropDeadMembers, // of etcd, for `replace`
  beginSurvey, // find out which nodes' pods work before the join
  fixHosts, // clean and fix, then look again
  confirmFollowUps, // show and ask for what those fixes uncovered
  fixFollowUps,
  moveEntries, // from a dead machine to its successor
  beforeJoinHooks,
  tryHosts, // start a sandbox on each runtime
  holdNodes, // make each Node, cordoned, before its kubelet can
  joinHosts, // run kk or kubeadm, and take a failed join back
  recordInConfig,
  finishJoins, // the engine's steps after registration
  afterJoinHooks,
  markNodesJoined,
  dropOverriddenHolds, // of Nodes that somebody has uncordoned
  markMembers, // with the labels and taints that they lack
  rebootNodes,
  probeNodes, // test DNS and the network from a pod
  judgeProofs,
  prepareRoles, // from here on, for hosts that are to be more than workers
  growEtcd,
  startControlPlanes,
  recordRoles,
  spreadLineup, // to the balancers, the other API servers and kubeadm-config
  finishNodeless,
  releaseNodes, // those that passed, each with its after-release hooks
  liftCordons,
  onFailureHooks,
];

// First look, judge, show the plan, ask, and take the lock.
export const addPhases: Phase[] = [...withConsent(planJoins), ...joinPhases];

export const add: Command = async (invocation, typed) => {
  const { options, runner } = invocation;
  const approved = options.plan === undefined ? undefined : await readPlan(options.plan);
  // A flag that is typed beats the plan's, and what it changes is then judged against the plan.
  if (approved) {
    const { var: saved = [], kkArgs = [], ...flags } = approved.flags;
    const merged = { var: [...saved, ...(options.var ?? [])], kkArgs: options.kkArgs[0] ? options.kkArgs : kkArgs };
    Object.assign(options, { ...flags, ...options, ...merged });
  }
  const words = typed.length > 0 ? typed : approved?.hosts.map(({ name }) => name);
  if (!words)
    throw invalidInput('add needs the names of hosts, or --plan.', {
      code: 'usage',
      remedy: 'See `nodejoin add --help`.',
    });
  if (options.check) return check(invocation, words);
  const job = await openJob(invocation, words, { joins: true });
  await runner.runPhases([...addPhases, recordMembers], { ...job, approved });
  const takenBack = job.hosts.filter((host) => approved && host.statusOf('hold') === 'undone').map(({ name }) => name);
  if (takenBack.length > 0)
    job.state.notes.add(
      `What the failed join left is not in this plan. To save one that cleans it: nodejoin check ${takenBack.join(' ')} --out new-plan.json`,
    );
};
