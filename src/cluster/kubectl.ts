import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FindingId } from '../findings/catalogue.js';
import { hasCode, messageOf, NodejoinError, unless } from '../model/errors.js';
import type { KubeApi, Selectors } from '../model/kube-api.js';
import type { RunOptions, RunResult, Shell } from '../model/shell.js';
import { jsonOf } from '../util/attempt.js';
import { linesOf } from '../util/text.js';
import kubectlScript from './kubectl.sh';
import type { ApiProxy, Method } from './proxy.js';

export const adminKubeconfig = '/etc/kubernetes/admin.conf';

export const requestSeconds = 20;
const attempts = 3;
// A page of Nodes is then a megabyte and a half. Larger ones raise the peak of memory, smaller ones the round trips.
const pageSize = 150;
const verbs: Record<Method, string> = { GET: 'get', POST: 'create', PUT: 'replace', DELETE: 'delete' };

interface KubeObject {
  metadata?: { uid?: string; resourceVersion?: string; continue?: string };
}

interface Collection<T> extends KubeObject {
  items?: T[] | null;
}

// Each code with its HTTP statuses, and with the words of a kubectl, which shows no status.
const codes: [code: FindingId, statuses: number[], said: RegExp][] = [
  ['api-conflict', [409], /\((AlreadyExists|Conflict)\)/],
  ['api-not-found', [404], /\(NotFound\)/],
  ['api-forbidden', [401, 403], /\((Forbidden|Unauthorized)\)|must be logged in/],
  ['api-invalid', [400, 422], /\((Invalid|BadRequest)\)|^The .* is invalid/m],
  ['api-unreachable', [0, 503, 504], /Error from server \((Timeout|ServiceUnavailable|TooManyRequests)/],
  ['cluster-certs-expired', [], /certificate has expired/],
  ['api-error', [], /Error from server/],
  ['kubectl-missing', [], /kubectl: (command )?not found/],
];

// An API server gives these as any internal error, for a while after a member of etcd has died. The last is from
// admission, which reads the namespace's quotas from etcd even where there are none.
const etcdFaltered =
  /rpc error: code = Unavailable|etcdserver: (leader changed|no leader|request timed out)|resource quota evaluat\w+ time/;

function withQuery(path: string, parameters: Record<string, string | number | undefined>): string {
  const [base, given] = path.split('?');
  const query = new URLSearchParams(given);
  for (const [key, value] of Object.entries(parameters)) if (value !== undefined) query.set(key, String(value));
  return query.size === 0 ? path : `${base}?${query.toString()}`;
}

/** What the proxy does not carry goes through `--raw`, which needs no discovery and so writes no cache on the host. */
export function createKubeApi(shell: Shell, kubeconfig: string, proxy?: ApiProxy): KubeApi {
  const kubectl = (args: string[], options?: RunOptions): Promise<RunResult> =>
    shell.run(`${kubectlScript}run_kubectl "$@"`, { ...options, args: [kubeconfig, ...args] });

  async function requestOnce(method: Method, path: string, body?: unknown): Promise<string> {
    const stdin = body === undefined ? undefined : JSON.stringify(body);
    const args = [verbs[method], '--raw', path, `--request-timeout=${requestSeconds}s`, ...(stdin ? ['-f', '-'] : [])];
    const failure = (code: FindingId, cause: string): NodejoinError =>
      new NodejoinError(`kubectl on ${shell.name} failed for ${path.replace(/\?.*/, '')}: ${cause}`, {
        code,
        remedy:
          code === 'api-unreachable'
            ? `Check that \`kubectl get nodes\` works on ${shell.name}, then run the same command again.`
            : undefined,
      });
    const answer = await proxy?.send(method, path, stdin);
    if (answer?.status && answer.status < 300) return answer.body;
    if (answer) throw failure(codes.find(([, all]) => all.includes(answer.status))?.[0] ?? 'api-error', answer.body);
    const { code, stdout, stderr } = await kubectl(args, { stdin });
    if (code === 0) return stdout;
    const cause = linesOf(stderr).at(-1) ?? `kubectl exited with ${code}`;
    throw failure(codes.find(([, , said]) => said.test(stderr))?.[0] ?? 'api-unreachable', cause);
  }

  // A write that got no answer may still have happened, so it is repeated only if the API server said that etcd
  // faltered. Its name or its version then keeps it from happening twice.
  async function request(method: Method, path: string, body?: unknown): Promise<string> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await requestOnce(method, path, body);
      } catch (error) {
        const isLostRead = method === 'GET' && hasCode(error, 'api-unreachable', 'connection-lost');
        if (attempt === attempts || !(isLostRead || etcdFaltered.test(messageOf(error)))) throw error;
        await sleep(attempt * 1500);
      }
    }
  }

  const get = <T>(path: string): Promise<T | undefined> =>
    request('GET', path).then((body) => JSON.parse(body) as T, unless('api-not-found'));

  async function list<T>(
    path: string,
    selectors: Selectors & { limit?: number } = {},
    slim = (item: T): T => item,
  ): Promise<T[]> {
    const items: T[] = [];
    for (let next: string | undefined; ;) {
      const page = await get<Collection<T>>(withQuery(path, { limit: pageSize, ...selectors, continue: next }));
      for (const item of page?.items ?? []) items.push(slim(item));
      next = page?.metadata?.continue;
      if (!next || selectors.limit) return items;
    }
  }

  /** Applies a watch's events to `items` until `done` holds or the server ends the watch. */
  async function follow<T>(
    path: string,
    items: Map<unknown, T>,
    done: () => boolean,
    signal?: AbortSignal,
  ): Promise<void> {
    const stdout = new PassThrough();
    const finished = new AbortController();
    const ended = kubectl(['get', '--raw', path], {
      stdout,
      signal: AbortSignal.any([finished.signal, ...(signal ? [signal] : [])]),
    })
      .then(
        ({ code }) => code === 0,
        () => false,
      )
      .finally(() => stdout.end());
    try {
      for await (const line of createInterface({ input: stdout })) {
        const event = jsonOf<{ type: string; object: T & KubeObject }>(line);
        // The next listing makes up for an error event, or a line that was cut off.
        if (!event || !['ADDED', 'MODIFIED', 'DELETED'].includes(event.type)) continue;
        if (event.type === 'DELETED') items.delete(event.object.metadata?.uid);
        else items.set(event.object.metadata?.uid, event.object);
        if (done()) return;
      }
      if (!(await ended) && !signal?.aborted) await sleep(500);
    } finally {
      finished.abort();
      stdout.resume();
    }
  }

  async function watch<T>(
    path: string,
    { timeoutMs, signal, ...selectors }: Selectors & { timeoutMs: number; signal?: AbortSignal },
    isDone: (items: T[]) => boolean,
  ): Promise<{ items: T[]; done: boolean }> {
    const deadline = Date.now() + timeoutMs;
    const selected = withQuery(path, selectors);
    for (;;) {
      signal?.throwIfAborted();
      const listed = await get<Collection<T & KubeObject>>(selected);
      const items = new Map<unknown, T>(listed?.items?.map((item) => [item.metadata?.uid, item]));
      const done = (): boolean => isDone([...items.values()]);
      // Short watches, so that none keeps one of the few channels for long.
      const timeoutSeconds = Math.min(10, Math.ceil((deadline - Date.now()) / 1000));
      if (!done() && timeoutSeconds > 0) {
        const resourceVersion = listed?.metadata?.resourceVersion;
        await follow(withQuery(selected, { watch: 1, resourceVersion, timeoutSeconds }), items, done, signal);
      }
      if (done() || Date.now() >= deadline) return { items: [...items.values()], done: done() };
    }
  }

  return {
    get,
    watch,
    kubectl,
    list,
    create: async <T>(path: string, object: T) => JSON.parse(await request('POST', path, object)) as T,
    replace: async <T>(path: string, object: T) => JSON.parse(await request('PUT', path, object)) as T,
    async delete(path, { uid, gracePeriodSeconds } = {}) {
      const options = { apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy: 'Background', gracePeriodSeconds };
      await request('DELETE', path, uid ? { ...options, preconditions: { uid } } : options).catch(
        unless('api-not-found'),
      );
    },
  };
}
