/** Shares one answer among all who ask while it is on its way, and for `keepMs` after. Failures are not kept. */
export function sharedAnswers<T>(keepMs: number): (key: string, read: () => Promise<T>) => Promise<T> {
  const answers = new Map<string, { answer: Promise<T>; until: number }>();
  return (key, read) => {
    const kept = answers.get(key);
    if (kept && Date.now() < kept.until) return kept.answer;
    const entry = { answer: read(), until: Infinity };
    answers.set(key, entry);
    entry.answer.then(
      () => (entry.until = Date.now() + keepMs),
      () => (entry.until = 0),
    );
    return entry.answer;
  };
}
