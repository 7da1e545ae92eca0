import library from './whole-change.sh';

/** How long a change waits for an earlier run's. A time limit on its script has to allow for this. */
export const turnWaitMs = 600_000;

/** The script, made to wait for any earlier run's change and to run to its end if the connection goes. It gets no stdin. */
export function wholeChange(script: string, waitMs = turnWaitMs): string {
  return `${library}\nchange() {\n${script}\n}\nwhole_change ${waitMs / 1000} change "$@"\n`;
}
