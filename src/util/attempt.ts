/** Undefined if it throws: for a failure whose cause changes nothing. */
export function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** Undefined for text that is not JSON. */
export function jsonOf<T>(text = ''): T | undefined {
  return attempt(() => JSON.parse(text.trim()) as T | null) ?? undefined;
}
