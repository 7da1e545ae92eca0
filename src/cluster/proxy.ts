// Starting kubectl costs far more than a request does, so one `kubectl proxy` on the control plane serves a whole run.
import { request } from 'node:http';
import { Duplex, PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { messageOf } from '../model/errors.js';
import type { RunResult, Shell } from '../model/shell.js';
import kubectlScript from './kubectl.sh';
import proxyScript from './proxy.sh';

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';

export interface ApiProxy {
  /** The outcome in the words of `kubectl --raw`. Undefined means that the request is for such a kubectl to make. */
  send(method: Method, path: string, body: string | undefined): Promise<RunResult | undefined>;
  /** How many requests it has carried. */
  requests(): number;
}

interface Answer {
  status: number;
  body: string;
}

/** How the proxy says that it got no connection to the API, so that the request went nowhere. */
const neverSent = /\bdial tcp\b/;

/** Undefined for an answer that is the proxy's own, not the API's. */
function resultOf({ status, body }: Answer): RunResult | undefined {
  const refused = (reason: string, message: string): RunResult => ({
    code: 1,
    stdout: '',
    stderr: `Error from server (${reason}): ${message}`,
  });
  if (status < 300) return { code: 0, stdout: body, stderr: '' };
  try {
    const { kind, reason = 'Unknown', message = '' } = JSON.parse(body) as Record<string, string | undefined>;
    if (kind === 'Status') return refused(reason, message);
  } catch {
    // A kind that the cluster lacks gets a plain page.
  }
  return status === 404 ? refused('NotFound', body.trim()) : undefined;
}

/** The first fault ends it for the rest of the run: a kubectl of its own for each request says better what is wrong. */
export function startProxy(shell: Shell, kubeconfig: string, timeoutMs: number): ApiProxy {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const inTurn = pLimit(1);
  const ended = new AbortController();
  const end = (reason: unknown): void => ended.abort(reason);
  let socket: Duplex | undefined;
  let requests = 0;

  stdout.on('data', (chunk: Buffer) => socket?.push(chunk));
  shell
    .run(kubectlScript + proxyScript, { args: [kubeconfig], stdin, stdout, timeoutMs: Infinity, signal: ended.signal })
    .then(() => end(new Error('the connection to the API closed')), end);

  function exchange(method: Method, path: string, body: string | undefined): Promise<Answer> {
    const timer = setTimeout(() => end(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    // Node closes a socket after its request, so each gets its own view of the one stream.
    const own = new Duplex({ read(): void {}, write: (chunk: Buffer, _, done): void => void stdin.write(chunk, done) });
    socket = own;
    requests++;
    return new Promise<Answer>((resolve, reject) => {
      const headers = {
        host: 'localhost',
        connection: 'keep-alive',
        accept: 'application/json, */*',
        'user-agent': 'nodejoin',
        ...(body !== undefined && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }),
      };
      request({ method, path, headers, signal: ended.signal, createConnection: () => own }, (response) => {
        text(response).then((said) => resolve({ status: response.statusCode ?? 0, body: said }), reject);
      })
        .on('error', reject)
        .end(body);
    }).finally(() => clearTimeout(timer));
  }

  async function send(method: Method, path: string, body: string | undefined): Promise<RunResult | undefined> {
    if (ended.signal.aborted) return undefined;
    try {
      const answer = await exchange(method, path, body);
      // A server that is too busy has done nothing yet, and kubectl knows how long to wait.
      if (answer.status === 429) return undefined;
      const result = resultOf(answer);
      if (result) return result;
      end(new Error(answer.body.trim() || `HTTP ${answer.status}`));
    } catch (error) {
      end(error);
    }
    const cause = messageOf(ended.signal.reason);
    // A write that got no answer may still have happened.
    return method === 'GET' || neverSent.test(cause) ? undefined : { code: 1, stdout: '', stderr: cause };
  }

  return { send: (method, path, body) => inTurn(send, method, path, body), requests: () => requests };
}
