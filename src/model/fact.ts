/** Something read from a machine: a value (null or empty when the thing is absent), or the reason why it is unknown. */
export type Fact<T> = { value: T } | { unknown: string };

/** Thrown by `need`. Whoever runs a rule turns it into a skipped check, so an unknown fact can never pass. */
export class UnknownFact extends Error {}

export function need<T>(fact: Fact<T>): T {
  if ('unknown' in fact) throw new UnknownFact(fact.unknown);
  return fact.value;
}

let doubts: string[] | undefined;

/** For evidence, and for what counts only when it is seen. An alarm that rests on an absence takes `need`. */
export function known<T>(fact: Fact<T> | undefined): T | undefined {
  if (fact && 'unknown' in fact) doubts?.push(fact.unknown);
  return fact && 'value' in fact ? fact.value : undefined;
}

/** Runs a synchronous check. `doubt` is the reason of an unknown fact that it stopped at, or did without. */
export function withDoubt<T>(check: () => T): { result?: T; doubt?: string } {
  const outer = doubts;
  doubts = [];
  try {
    return { result: check(), doubt: doubts[0] };
  } catch (error) {
    if (error instanceof UnknownFact) return { doubt: error.message };
    throw error;
  } finally {
    doubts = outer;
  }
}
