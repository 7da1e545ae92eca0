import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FindingId } from '../findings/catalogue.js';
import { hasCode, NodejoinError } from '../model/errors.js';
import type { KubeApi, Selectors } from '../model/kube-api.js';
import type { RunOptions, RunResult, Shell } from '../model/shell.js';
import { linesOf } from '../util/text.js';
import kubectlScript from './kubectl.sh';
import type { ApiProxy, Method } from './proxy.js';

export const adminKubeconfig = '/etc/kubernetes/admin.conf';

export const requestSeconds = 20;
const readAttempts = 3;
const verbs: Record<Method, string> = { GET: 'get', POST: 'create', PUT: 'replace', DELETE: 'delete' };

interface KubeObject {
  metadata?: { uid?: string; resourceVersion?: string };
}

interface Collection<T> extends KubeObject {
  items?: T[] | null;
}

const refusals: [RegExp, FindingId, string][] = [
  [/\((AlreadyExists|Conflict)\)/, 'api-conflict', 'Something else changed it. Run the same command again.'],
  [/\(NotFound\)/, 'api-not-found', 'Something else removed it. Run the same command again.'],
  [
    /\((Forbidden|Unauthorized)\)|must be logged in/,
    'api-forbidden',
    "Check the kubeconfig's rights and the cluster's admission rules.",
  ],
  [/\((Invalid|BadRequest)\)|is invalid/, 'api-invalid', 'Correct the value that the message names.'],
  [
    /certificate has expired/,
    'cluster-certs-expired',
    'Run `kubeadm certs check-expiration` on the control plane, and renew.',
  ],
  [/kubectl: (command )?not found/, 'kubectl-missing', 'Install kubectl there, in /usr/local/bin.'],
  [
    /Error from server(?! \((Timeout|ServiceUnavailable|TooManyRequests))/,
    'api-error',
    "Look at the API server's log.",
  ],
];

function failureOf(machine: string, path: string, { stderr, code }: RunResult): NodejoinError {
  const cause = linesOf(stderr).at(-1) ?? `kubectl exited with ${code}`;
  const [, id, remedy] = refusals.find(([pattern]) => pattern.test(stderr)) ?? [];
  return new NodejoinError(`kubectl on ${machine} failed for ${path.replace(/\?.*/, '')}: ${cause}`, {
    code: id ?? 'api-unreachable',
    remedy: remedy ?? `Check that \`kubectl get nodes\` works on ${machine}, then run the same command again.`,
  });
}

function withQuery(path: string, parameters: Record<string, string | number | undefined>): string {
  const query = Object.entries(parameters)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`);
  return query.length === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${query.join('&')}`;
}

/** What the proxy does not carry goes through `--raw`, which needs no discovery and so writes no cache on the host. */
export function createKubeApi(shell: Shell, kubeconfig: string, proxy?: ApiProxy): KubeApi {
  const kubectl = (args: string[], options?: RunOptions): Promise<RunResult> =>
    shell.run(`${kubectlScript}run_kubectl "$@"`, { ...options, args: [kubeconfig, ...args] });

  async function request(method: Method, path: string, body?: unknown): Promise<string> {
    const stdin = body === undefined ? undefined : JSON.stringify(body);
    const args = [verbs[method], '--raw', path, `--request-timeout=${requestSeconds}s`, ...(stdin ? ['-f', '-'] : [])];
    const result = (await proxy?.send(method, path, stdin)) ?? (await kubectl(args, { stdin }));
    if (result.code !== 0) throw failureOf(shell.name, path, result);
    return result.stdout;
  }

  // Only reads are repeated: a write that got no answer may still have happened.
  async function text(path: string): Promise<string> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await request('GET', path);
      } catch (error) {
        if (attempt === readAttempts || !hasCode(error, 'api-unreachable', 'connection-lost')) throw error;
        await sleep(attempt * 1500);
      }
    }
  }

  async function get<T>(path: string): Promise<T | undefined> {
    try {
      return JSON.parse(await text(path)) as T;
    } catch (error) {
      if (hasCode(error, 'api-not-found')) return undefined;
      throw error;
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
        const event = parseEvent<T>(line);
        if (!event) continue;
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
    list: async <T>(path: string, selectors = {}) =>
      (await get<Collection<T>>(withQuery(path, selectors)))?.items ?? [],
    create: async <T>(path: string, object: T) => JSON.parse(await request('POST', path, object)) as T,
    replace: async <T>(path: string, object: T) => JSON.parse(await request('PUT', path, object)) as T,
    async delete(path, { uid, gracePeriodSeconds } = {}) {
      const options = { apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy: 'Background', gracePeriodSeconds };
      try {
        await request('DELETE', path, uid ? { ...options, preconditions: { uid } } : options);
      } catch (error) {
        if (!hasCode(error, 'api-not-found')) throw error;
      }
    },
  };
}

/** Undefined for an error event or a line that was cut off; the next listing makes up for it. */
function parseEvent<T>(line: string): { type: string; object: T & KubeObject } | undefined {
  try {
    const event = JSON.parse(line) as { type: string; object: T & KubeObject };
    return ['ADDED', 'MODIFIED', 'DELETED'].includes(event.type) ? event : undefined;
  } catch {
    return undefined;
  }
}
