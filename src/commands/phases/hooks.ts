import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { messageOf, NodejoinError } from '../../model/errors.js';
import type { HostSpec } from '../../model/hosts.js';
import type { ActionRecord } from '../../model/report.js';
import type { Hook, HookPoint, Playbook } from '../../model/settings.js';
import { readVariables } from '../../settings/secrets.js';
import { runLocal } from '../../util/local-process.js';
import { redact } from '../../util/secrets.js';
import { linesOf } from '../../util/text.js';
import { reportOn, type Invocation } from '../invocation.js';
import type { OpenSession } from '../session.js';
import hookScript from './hook.sh';
import { mark } from './record.js';

function recordOf(point: HookPoint, hook: Hook, index: number): ActionRecord {
  return {
    id: `hook-${point}-${index + 1}`,
    status: 'planned',
    summary: `Run the ${point} hook on the ${hook.on}: ${linesOf(hook.run)[0]}`,
  };
}

export function plannedHooks(playbook: Playbook, point: HookPoint): ActionRecord[] {
  // A secret that is missing must stop the run now, not halfway through a join.
  if (playbook.hooks[point].length > 0) readVariables(playbook.vars);
  return playbook.hooks[point].map((hook, index) => recordOf(point, hook, index));
}

async function runHook(
  session: OpenSession,
  name: string,
  hook: Hook,
  env: Record<string, string>,
  onLine: (line: string) => void,
): Promise<number> {
  const variables = { ...readVariables(session.playbook.vars), ...env };
  const limits = { env: variables, timeoutMs: hook.timeoutMs, signal: session.run.kill };
  if (hook.on === 'bastion')
    return (await runLocal('/bin/sh', ['-c', hook.run], { ...limits, cwd: hook.folder, onLine })).code;
  // A script saved on Windows would fail on its first line.
  const file = hook.file && { name: basename(hook.file), text: withUnixLines(await readFile(hook.file)) };
  const input = file
    ? { args: [hook.run.trim().replace(/^\S+/, ''), file.name, String(file.text.length)], stdin: file.text }
    : { args: [hook.run] };
  const { code, stdout, stderr } = await (await session.shell(name)).run(hookScript, { ...limits, ...input });
  linesOf(stdout + stderr).forEach(onLine);
  return code;
}

function withUnixLines(file: Buffer): Buffer {
  const text = file.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  return /^#!.*\r\n/.test(text) || text.length < file.length
    ? Buffer.from(text.replaceAll('\r\n', '\n'), 'latin1')
    : file;
}

/** Runs a point's hooks in order; the first that fails throws. */
export async function runHooks(
  invocation: Invocation,
  session: OpenSession,
  point: HookPoint,
  spec: Pick<HostSpec, 'name' | 'internalAddress'>,
): Promise<void> {
  const host = reportOn(invocation, spec.name);
  for (const [index, hook] of session.playbook.hooks[point].entries()) {
    const { login } = await session.loginOf(spec.name);
    const env = {
      NODEJOIN_HOOK: point,
      NODEJOIN_RUN: session.run.id,
      NODEJOIN_HOST: spec.name,
      NODEJOIN_ADDRESS: login.address,
      NODEJOIN_PORT: String(login.port),
      NODEJOIN_USER: login.user,
      NODEJOIN_INTERNAL_ADDRESS: spec.internalAddress,
      NODEJOIN_OUTCOME: host.outcome,
    };
    const output: string[] = [];
    const onLine = (printed: string): void => {
      const line = redact(printed);
      session.run.log(`${spec.name}: ${point}: ${line}`);
      if (output.push(line) > 10) output.shift();
    };
    const failure = await runHook(session, spec.name, hook, env, onLine).then(
      (code) => (code === 0 ? undefined : `it exited with ${code}`),
      messageOf,
    );
    const { id, summary } = recordOf(point, hook, index);
    mark(host, id, failure ? 'failed' : 'done', summary);
    if (failure) {
      session.run.kill.throwIfAborted();
      throw new NodejoinError(`The ${point} hook failed for ${spec.name}: ${failure}`, {
        code: 'hook-failed',
        evidence: [`$ ${hook.run}`, ...output].join('\n'),
        remedy:
          point === 'after-release'
            ? 'The node is released, so no later run repeats this hook: run it yourself.'
            : 'Mend the hook, or what it complains of, and run the same command again.',
      });
    }
  }
}
