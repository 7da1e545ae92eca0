// Who holds a lock, and whether that process is provably gone.
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { NodejoinError } from '../model/errors.js';
import { attempt, jsonOf } from '../util/attempt.js';
import { ownNamespace } from '../util/own-namespace.js';

export interface Holder {
  /** For people: the run, its machine and its process. */
  name: string;
  /** Process ids mean the same only within one boot and one pid namespace. Empty where that cannot be told. */
  processSpace: string;
  pid: number;
  /** Tells the process from a later one with the same id. */
  started: string;
}

/** Empty for a process that has ended, even if its parent has not reaped it. */
function startOf(pid: number): string {
  const fields = (attempt(() => readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? '').replace(/^.*\) /s, '').split(' ');
  return fields[0] === 'Z' ? '' : (fields[19] ?? '');
}

export function thisHolder(runId: string): Holder {
  const { pid } = process;
  return {
    name: `run ${runId} on ${hostname()}, pid ${pid}`,
    processSpace: ownNamespace('pid') ?? '',
    pid,
    started: startOf(pid),
  };
}

export function parseHolder(text: string | undefined): Holder | undefined {
  const holder = jsonOf<Holder>(text);
  return typeof holder?.name === 'string' && Number.isInteger(holder.pid) ? holder : undefined;
}

export function diedHere(holder: Holder | undefined): boolean {
  if (!holder?.processSpace || holder.processSpace !== ownNamespace('pid')) return false;
  return startOf(holder.pid) !== holder.started;
}

export function busy(what: string, holderName: string, secondsLeft: number): NodejoinError {
  return new NodejoinError(`${what} is locked by ${holderName}.`, {
    code: 'busy',
    remedy: `Wait for that run to end. If it has died, its lock lapses within ${Math.ceil(secondsLeft)} s.`,
  });
}
