import { catalogue, type FindingId } from '../findings/catalogue.js';
import { UnknownFact } from './fact.js';
import { problemOf, type Problem } from './problem.js';
import type { Halt } from './report.js';

export interface ErrorDetails {
  code: FindingId;
  /** The next step for the operator. Default: the catalogue's. */
  remedy?: string;
  /** How a run ends if this stops it. Default: the catalogue's. Bad input is `invalid`. */
  outcome?: Halt;
  file?: string;
  line?: number;
  /** Output that shows the cause. */
  evidence?: string;
  cause?: unknown;
}

/** A failure that nodejoin can explain. It is shown without a stack trace. */
export class NodejoinError extends Error {
  readonly code: FindingId;
  readonly remedy: string;
  readonly outcome: Halt;
  readonly file?: string;
  readonly line?: number;
  readonly evidence?: string;

  constructor(message: string, { code, remedy, outcome, file, line, evidence, cause }: ErrorDetails) {
    super(message, { cause });
    this.code = code;
    this.remedy = remedy ?? catalogue[code].remedy;
    this.outcome = outcome ?? catalogue[code].outcome ?? 'failed';
    Object.assign(this, { file, line, evidence });
  }
}

export function invalidInput(message: string, details: Omit<ErrorDetails, 'outcome'>): NodejoinError {
  return new NodejoinError(message, { ...details, outcome: 'invalid' });
}

export function hasCode(error: unknown, ...codes: FindingId[]): boolean {
  return error instanceof NodejoinError && codes.includes(error.code);
}

/** For `catch`: an error with one of these codes gives undefined, and any other is thrown on. */
export function unless(...codes: (FindingId | 'ENOENT')[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.some((code) => code === errnoOf(error))) throw error;
  };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The errno code of a failed system call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function explained(error: unknown): NodejoinError {
  if (error instanceof NodejoinError) return error;
  if (error instanceof UnknownFact) {
    return new NodejoinError(`A fact that is needed is unknown: ${error.message}`, { code: 'fact-unknown' });
  }
  if (errnoOf(error) === 'ENOSPC') {
    return new NodejoinError(`The bastion's disk is full: ${messageOf(error)}`, { code: 'disk-full', cause: error });
  }
  return new NodejoinError(messageOf(error), { code: 'unexpected', cause: error });
}

/** For an error that comes once something has changed: even bad input is then a failed step. */
export function asFailure(thrown: unknown): NodejoinError {
  const { message, code, remedy, evidence, cause } = explained(thrown);
  return new NodejoinError(message, { code, remedy, evidence, cause, outcome: 'failed' });
}

/** Only an error that nodejoin cannot explain is worth a stack trace. */
export function stackOf({ code, cause }: NodejoinError): string | undefined {
  return code === 'unexpected' && cause instanceof Error ? cause.stack : undefined;
}

/** The error as a report shows it. */
export function problemFrom({ code, message, evidence, remedy }: NodejoinError): Problem {
  return problemOf(code, { severity: 'error', summary: message, evidence, remedy });
}
