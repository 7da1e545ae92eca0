import { known, need, UnknownFact } from '../../model/fact.js';
import type { TimeSyncFacts } from '../../model/facts.js';
import type { Action, HostContext, Peer } from '../../model/plan.js';
import type { Fix } from '../../model/problem.js';
import { isLoopback } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { bothSides, type Rules } from '../rule.js';

type Sources = TimeSyncFacts['sources'];

const syncWaitSeconds = 20;

/** A name that the peer finds in its own /etc/hosts would mean nothing on the new host yet. */
function sourcesOf({ facts }: Peer<'hostsFile' | 'timeSync'>): Sources {
  const entries = known(facts.hostsFile);
  return need(facts.timeSync)
    .sources.map(({ kind, address }) => ({
      kind,
      address: entries?.find(({ names }) => names.includes(address))?.address ?? address,
    }))
    .filter(
      ({ address }, index, all) => !isLoopback(address) && all.findIndex((it) => it.address === address) === index,
    );
}

/** Empty when the cluster has none to offer: the host then keeps its own. */
function wantedSources({ playbook, reference, controlPlane }: HostContext): Sources {
  if (playbook.pin.timeServers) return playbook.pin.timeServers.map((address) => ({ kind: 'server', address }));
  const peers = [reference, controlPlane].filter(({ facts }) => known(facts.timeSync));
  const inSync = peers.filter(({ facts }) => known(facts.timeSync)?.synchronized);
  // Their own sources are dead. The control plane comes first, since certificates are judged by its clock.
  const serving = peers
    .toReversed()
    .flatMap(({ node: { addresses }, facts }): Sources[] =>
      known(facts.timeSync)?.servesOwnClock && addresses[0] ? [[{ kind: 'server', address: addresses[0] }]] : [],
    );
  return [...inSync.map(sourcesOf), ...serving, ...peers.map(sourcesOf)].find((sources) => sources.length > 0) ?? [];
}

/** Installing chrony would remove or fight the daemon that already keeps time, so only kk's own need overrides that. */
export function chronyNeed({ host, config, engine }: HostContext): 'required' | 'wanted' | undefined {
  const kkSetsTime = engine.usesConfig && (config?.settings.ntpServers.length || config?.settings.timezone);
  if (kkSetsTime) return 'required';
  return known(host.facts.timeSync)?.daemon === null ? 'wanted' : undefined;
}

/** Starting the daemon also sets the clock, so it mends both findings or neither. */
function syncTime(context: HostContext): Fix {
  const { timeSync, commands } = context.host.facts;
  const getsChrony = chronyNeed(context) && !known(commands)?.chronyd;
  const daemon = getsChrony ? 'chrony' : (need(timeSync).daemon ?? 'chrony');
  return {
    action: keepTime(context, daemon),
    entails: ['time-sync-off', 'clock-skew', ...(getsChrony ? (['missing-packages'] as const) : [])],
  };
}

export function keepTime(context: HostContext, daemon: string): Action {
  const sources = wantedSources(context);
  const lines = sources.map(({ kind, address }) => `${kind} ${address}`);
  return {
    id: 'sync-time',
    summary: `Keep time with ${daemon}, from ${listOf(sources.map(({ address }) => address)) || 'its own sources'}`,
    step: { kind: 'script', fix: 'time-sync', args: [daemon, String(syncWaitSeconds), ...lines] },
  };
}

function described(sync: TimeSyncFacts | undefined): string | undefined {
  if (!sync?.daemon) return sync && 'no time daemon runs';
  const sources = listOf(sync.sources.map(({ address }) => address)) || 'its default sources';
  return `${sync.daemon} is ${sync.synchronized ? '' : 'not '}in sync with ${sources}`;
}

function span(milliseconds: number): string {
  const seconds = Math.abs(milliseconds) / 1000;
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 1 ? 3 : 1))} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const timeRules: Rules = {
  'time-sync-off'(context) {
    const sync = need(context.host.facts.timeSync);
    const units = known(context.host.facts.units);
    const chrony = [units?.chronyd, units?.chrony].filter((unit) => unit?.active);
    const endsAtBoot = sync.daemon === 'chrony' && chrony.length > 0 && !chrony.some((unit) => unit?.enabled);
    if (sync.daemon && sync.synchronized && !endsAtBoot) return undefined;

    const fault = sync.synchronized ? 'does not start at boot' : 'runs but is not in sync';
    return {
      summary: sync.daemon ? `${sync.daemon} ${fault}, so the clock will drift.` : 'Nothing keeps the clock in sync.',
      evidence: bothSides(context, described(sync) ?? '', described(known(context.reference.facts.timeSync))),
      remedy: `Enable ${sync.daemon ?? 'chrony'} with the cluster's time servers, and let UDP 123 through to them.`,
      ...syncTime(context),
    };
  },

  'clock-skew'(context) {
    const { host, controlPlane, playbook } = context;
    const [here, there] = [need(host.facts.clock), need(controlPlane.facts.clock)];
    const offset = here.offsetMs - there.offsetMs;
    const error = here.errorMs + there.errorMs;
    const limit = playbook.maxClockOffsetMs;
    const measured = `${span(offset)} ± ${span(error)}`;
    if (Math.abs(offset) + error <= limit) return undefined;
    if (Math.abs(offset) - error <= limit) {
      throw new UnknownFact(`the offset is ${measured}, which does not tell whether it is within ${span(limit)}`);
    }

    const [sync, theirs] = [known(host.facts.timeSync), known(controlPlane.facts.timeSync)];
    const theirFault = sync?.synchronized && theirs?.synchronized === false;
    const name = controlPlane.node.name;
    // The sources of peers that are not in sync themselves, as on an air-gapped site, would mend nothing.
    const hasSource =
      playbook.pin.timeServers ??
      [context.reference, controlPlane]
        .map(({ facts }) => known(facts.timeSync))
        .some((peer) => peer?.synchronized !== false || peer.servesOwnClock);
    return {
      summary: `The clock is ${span(offset)} ${offset > 0 ? 'ahead of' : 'behind'} the control plane's.`,
      evidence:
        `Offset from ${name}: ${measured}, limit ${span(limit)}. ` +
        `${host.spec.name}: ${described(sync) ?? 'unknown'}; ${name}: ${described(theirs) ?? 'unknown'}`,
      remedy: theirFault
        ? `This host is in sync and ${name} is not: mend the control plane's time first.`
        : hasSource
          ? "Sync the host with the control plane's time servers; certificates are judged by this clock."
          : `No node is in sync with a time server. Set the host's clock to ${name}'s, or name a server in the playbook's pin.timeServers.`,
      ...(hasSource && !theirFault && sync && syncTime(context)),
    };
  },
};
