import { catalogue, type FindingId } from '../findings/catalogue.js';
import { UnknownFact } from './fact.js';
import { problemOf, type Problem } from './problem.js';
import type { Halt } from './report.js';

export interface ErrorDetails {
  code: FindingId;
  /** The next step for the operator. Default: the catalogue's. */
  remedy?: string;
  /** How a run ends if this stops it. Default `failed`; bad input is `invalid`. */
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
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly evidence: string | undefined;

  constructor(message: string, details: ErrorDetails) {
    super(message, { cause: details.cause });
    this.code = details.code;
    this.remedy = details.remedy ?? catalogue[details.code].remedy;
    this.outcome = details.outcome ?? 'failed';
    this.file = details.file;
    this.line = details.line;
    this.evidence = details.evidence;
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
    return new NodejoinError(`A fact that is needed is unknown: ${error.message}`, {
      code: 'fact-unknown',
      outcome: 'blocked',
    });
  }
  if (errnoOf(error) === 'ENOSPC') {
    return new NodejoinError(`The bastion's disk is full: ${messageOf(error)}`, { code: 'disk-full', cause: error });
  }
  return new NodejoinError(messageOf(error), { code: 'unexpected', cause: error });
}

/** For an error that comes once something has changed: even bad input is then a failed step. */
export function asFailure(thrown: unknown): NodejoinError {
  const { message, code, remedy, evidence, cause } = explained(thrown);
  return new NodejoinError(message, { code, remedy, evidence, cause });
}

/** Only an error that nodejoin cannot explain is worth a stack trace. */
export function stackOf({ code, cause }: NodejoinError): string | undefined {
  return code === 'unexpected' && cause instanceof Error ? cause.stack : undefined;
}

/** The error as a report shows it. */
export function problemFrom({ code, message, evidence, remedy }: NodejoinError): Problem {
  return problemOf(code, { severity: 'error', summary: message, evidence, remedy });
}
