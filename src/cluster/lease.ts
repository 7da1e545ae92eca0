import type { Lease } from 'kubernetes-types/coordination/v1.js';
import { hasCode, messageOf, NodejoinError } from '../model/errors.js';
import type { KubeApi } from '../model/kube-api.js';
import { busy, diedHere, parseHolder, type Holder } from './holder.js';

const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
const leasePath = `${leases}/nodejoin`;
const holderAnnotation = 'nodejoin/holder';

export const lockSeconds = 60;
export const renewEveryMs = 8_000;
// Leaves time to end kk before another run may take over.
const marginSeconds = 10;
// An API server's restart, and that of its old settings if it fails.
const outageSeconds = 600;

export interface LeaseOptions {
  holder: Holder;
  /** The control plane's time, so that bastions with different clocks agree on when a Lease lapses. */
  now(): number;
  onLost(error: NodejoinError): void;
}

function claimed(lease: Lease | undefined, options: LeaseOptions, seconds = lockSeconds): Lease {
  const time = new Date(options.now()).toISOString().replace('Z', '000Z');
  const isOurs = lease?.spec?.holderIdentity === options.holder.name;
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: {
      ...lease?.metadata,
      name: 'nodejoin',
      annotations: { [holderAnnotation]: JSON.stringify(options.holder) },
    },
    spec: {
      holderIdentity: options.holder.name,
      leaseDurationSeconds: seconds,
      acquireTime: isOurs ? lease.spec?.acquireTime : time,
      renewTime: time,
    },
  };
}

function refuseIfLive({ metadata, spec }: Lease, now: number): void {
  const lapses =
    Date.parse(spec?.renewTime ?? spec?.acquireTime ?? '') + (spec?.leaseDurationSeconds ?? lockSeconds) * 1000;
  if (spec?.holderIdentity && lapses > now && !diedHere(parseHolder(metadata?.annotations?.[holderAnnotation]))) {
    throw busy('The cluster', spec.holderIdentity, (lapses - now) / 1000);
  }
}

async function acquire(api: KubeApi, options: LeaseOptions): Promise<Lease> {
  let present: Lease | undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      return await (present
        ? api.replace(leasePath, claimed(present, options))
        : api.create(leases, claimed(undefined, options)));
    } catch (error) {
      if (attempt === 4 || !hasCode(error, 'api-conflict', 'api-not-found')) throw error;
    }
    present = await api.get<Lease>(leasePath);
    // A write that timed out may have been stored all the same, and its repeat then meets this run's own Lease.
    if (present && present.spec?.holderIdentity !== options.holder.name) refuseIfLive(present, options.now());
  }
}

export interface HeldLease {
  release: () => Promise<void>;
  /** For work that takes the API down: the Lease is first made to outlast that. */
  throughOutage: (work: () => Promise<void>) => Promise<void>;
}

/** Takes the cluster's Lease and keeps it renewed. */
export async function takeLease(api: KubeApi, options: LeaseOptions): Promise<HeldLease> {
  const { metadata } = await acquire(api, options);
  let lastFailure = 'no answer from the API';
  let isHeld = true;
  let seconds = lockSeconds;
  let renewal: Promise<void> | undefined;

  const stopRenewing = (): void => {
    isHeld = false;
    clearInterval(ticker);
    clearTimeout(lapse);
  };
  const lose = (why: string): void => {
    if (!isHeld) return;
    stopRenewing();
    const remedy = 'New nodes stay held. Once the API answers and no other run is active, run the same command again.';
    options.onLost(new NodejoinError(`This run lost the cluster's lock: ${why}.`, { code: 'lock-lost', remedy }));
  };
  const lapsing = (began: number, lasts: number): NodeJS.Timeout =>
    setTimeout(
      () => lose(`it could not be renewed for ${lasts - marginSeconds} s (${lastFailure})`),
      began + (lasts - marginSeconds) * 1000 - Date.now(),
    );

  async function renew(): Promise<void> {
    const [began, lasts] = [Date.now(), seconds];
    const lease = await api.get<Lease>(leasePath);
    if (lease?.spec?.holderIdentity !== options.holder.name) {
      return lose(lease ? `${lease.spec?.holderIdentity} took it` : 'its Lease was deleted');
    }
    await api.replace(leasePath, claimed(lease, options, lasts));
    clearTimeout(lapse);
    if (isHeld) lapse = lapsing(began, lasts);
  }

  let lapse = lapsing(Date.now(), lockSeconds);
  const ticker = setInterval(() => {
    renewal ??= renew()
      .catch((error) => void (lastFailure = messageOf(error)))
      .finally(() => (renewal = undefined));
  }, renewEveryMs);

  return {
    async release() {
      if (!isHeld) return;
      stopRenewing();
      // If this fails the Lease lapses by itself.
      await api.delete(leasePath, { uid: metadata?.uid }).catch(() => undefined);
    },
    async throughOutage(work) {
      try {
        seconds = outageSeconds;
        await renewal;
        const lengthened = renew();
        renewal = lengthened.catch(() => undefined).finally(() => (renewal = undefined));
        await lengthened;
        if (isHeld) await work();
      } finally {
        seconds = lockSeconds;
      }
    },
  };
}
