// The real loop of verification, around stand-in rounds in which a pod's lookups fail for a while.
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { markSlow } from '../../../src/host/patience.js';
import { examineNodes } from '../../../src/verify/examine.js';
import { failed, passed } from '../../../src/verify/observation.js';
import { clusterSnapshot } from '../../support/facts.js';

const host = { shell: {} as any, worksAt: 0, factsAreSlow: false, tries: 0 };

vi.mock('../../../src/util/concurrency.js', async (real) => ({
  ...(await real<object>()),
  pause: async (ms) => void vi.setSystemTime(Date.now() + ms),
}));
vi.mock('../../../src/verify/verification.js', () => ({
  Verification: function (session, starting, progress, _, patience) {
    host.tries++;
    const site = () => ({ start: async () => {}, replace: async () => {} });
    const reader = { node: async () => ({}), podsOnPeer: async () => [], awaitPods: async () => [] };
    return { session, starting, progress, patience, site, reader, signal: session.run.stop, close() {} };
  },
}));
vi.mock('../../../src/verify/node-pods.js', () => ({ systemPodsOf: () => [] }));
vi.mock('../../../src/verify/jobs/run.js', () => ({ readSmokeJobs: () => [], sweepJobs: async () => {} }));
vi.mock('../../../src/verify/diagnosis/diagnose.js', () => ({ diagnose: () => [] }));
vi.mock('../../../src/verify/round.js', () => ({
  sliceMs: 0,
  runRound: async () => ({
    observations: [(Date.now() < host.worksAt ? failed : passed)('dns-service', '')],
    node: { ready: true },
    sandbox: {},
    peers: [{}, {}],
    system: [],
    podWarnings: [],
  }),
}));
vi.mock('../../../src/verify/evidence/gather.js', () => ({
  plainEvidence: async (_, __, { round }) => round,
  async investigate(_, __, round) {
    if (host.factsAreSlow) markSlow(host.shell);
    return { ...round, facts: {} };
  },
}));

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'], now: 0 });
  Object.assign(host, { shell: {}, factsAreSlow: false, tries: 0 });
});
afterEach(() => vi.useRealTimers());

async function examine(starting, worksAfterSeconds) {
  host.worksAt = worksAfterSeconds * 1000;
  const session: any = {
    run: { log() {}, stop: new AbortController().signal },
    playbook: { verify: { timeoutMs: 60_000, jobTimeoutMs: 0 } },
    cluster: clusterSnapshot(),
    shell: async () => host.shell,
  };
  const { outcomes } = await examineNodes(session, ['host-d'], { references: new Map(), starting, progress() {} });
  return [(outcomes.get('host-d') as any).evidence.observations[0].result, host.tries];
}

it('gives up on a host of ordinary speed in the usual time', async () => {
  expect(await examine(true, 90)).toEqual(['fail', 1]);
  expect(Date.now()).toBeLessThan(25_000);
});

it('waits longer for a new node that the checks found slow', async () => {
  markSlow(host.shell);
  expect(await examine(true, 90)).toEqual(['pass', 1]);
});

it('tries a member again when its facts show that it is slow', async () => {
  host.factsAreSlow = true;
  expect(await examine(false, 30)).toEqual(['pass', 2]);
});

it('still fails a slow host that never works', async () => {
  host.factsAreSlow = true;
  expect(await examine(false, Infinity)).toEqual(['fail', 2]);
});
