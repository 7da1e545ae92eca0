import { EventEmitter, once } from 'node:events';
import type { Pod } from 'kubernetes-types/core/v1.js';
import { messageOf } from '../../model/errors.js';
import type { Session } from '../../model/session.js';
import { unique } from '../../util/collections.js';
import { pause } from '../../util/concurrency.js';
import { createIn, refusalOf } from './create.js';
import { probePod } from './manifest.js';
import { type Owner, isAbandoned, ownerLabel } from './ownership.js';

/** The probe pods of one verification. A single watch follows them all, and shows what dead runs left behind. */
export class ProbePods {
  private readonly path: string;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly closed = new AbortController();
  private readonly creations: Promise<unknown>[] = [];
  private readonly following: Promise<void>;
  private seen: Pod[] = [];

  constructor(
    private readonly session: Session,
    private readonly owner: Owner,
    private readonly lifetimeMs: number,
  ) {
    this.path = `/api/v1/namespaces/${session.playbook.verify.namespace}/pods`;
    this.following = this.follow();
  }

  private async follow(): Promise<void> {
    const { signal } = this.closed;
    while (!signal.aborted) {
      await this.session.api
        .watch<Pod>(this.path, { labelSelector: ownerLabel, timeoutMs: this.lifetimeMs, signal }, (pods) => {
          this.seen = pods;
          this.wake();
          return false;
        })
        .catch((error: unknown) => {
          if (!signal.aborted) this.session.run.log(`The watch on probe pods broke: ${messageOf(error)}`);
        });
      await pause(500, signal).catch(() => undefined);
    }
  }

  create(node: string, image: string): Promise<Pod> {
    this.closed.signal.throwIfAborted();
    this.session.run.stop.throwIfAborted();
    const pod = probePod(node, image, this.owner, this.lifetimeMs);
    const creation = createIn(this.session, this.session.playbook.verify.namespace, this.path, pod).catch(
      (error: unknown) => {
        throw refusalOf(node, error);
      },
    );
    this.creations.push(creation);
    this.session.run.log(`${node}: creating ${pod.metadata?.name} from ${image}`);
    return creation;
  }

  /** The pod as last seen; undefined before the watch shows it, and once it is deleted. */
  latest(pod: Pod): Pod | undefined {
    return this.seen.find(({ metadata }) => metadata?.uid === pod.metadata?.uid);
  }

  /** Has those who wait look again. */
  wake(): void {
    this.changes.emit('change');
  }

  /** Waits until `done` holds, `deadline` passes or the run is stopped. */
  async until(done: () => boolean, deadline: number): Promise<void> {
    const over = new AbortController();
    const end = (): void => over.abort();
    const timer = setTimeout(end, deadline - Date.now());
    const signal = AbortSignal.any([over.signal, this.closed.signal, this.session.run.stop]);
    while (!done() && !signal.aborted) await once(this.changes, 'change', { signal }).catch(end);
    clearTimeout(timer);
    this.session.run.stop.throwIfAborted();
  }

  remove(pod: Pod): Promise<void> {
    return this.session.api.delete(`${this.path}/${pod.metadata?.name}`, { gracePeriodSeconds: 0 });
  }

  /** Deletes this verification's pods, and those of runs that are over. It does not wait for the kubelets. */
  async close(): Promise<void> {
    this.closed.abort();
    await Promise.allSettled(this.creations);
    const abandoned = this.seen.filter(({ metadata }) => isAbandoned(metadata));
    const tokens = unique([
      this.owner.token,
      ...abandoned.flatMap(({ metadata }) => metadata?.labels?.[ownerLabel] ?? []),
    ]);
    const selector = encodeURIComponent(`${ownerLabel} in (${tokens.join(',')})`);
    await Promise.all([
      this.session.api.delete(`${this.path}?labelSelector=${selector}`, { gracePeriodSeconds: 0 }),
      this.following,
    ]);
  }
}
