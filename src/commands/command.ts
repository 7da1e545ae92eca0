import type { Invocation } from '../workflow/job.js';

/** What a command prints in place of the usual report. */
export interface Output {
  text: string | Buffer;
  /** Laid over the report's fields. */
  json?: object;
  /** The run is not worth a folder in the state directory. */
  leavesNoRecord?: boolean;
}

export type Command = (invocation: Invocation, words: string[]) => Promise<Output | void>;
