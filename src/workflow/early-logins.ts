// A login takes a dozen round trips, which can go by while the cluster is read.
import type { Session } from '../model/session.js';
import type { Shell } from '../model/shell.js';

// With the control plane's, still below sshd's default MaxStartups on a jump host.
const mostEarly = 8;

/** Whoever first asks for a login that was begun gets its outcome, so that no failure or question comes twice. */
export function earlyLogins(logIn: Session['shell']): { shell: Session['shell']; begin: (names: string[]) => void } {
  let begun: Map<string, Promise<Shell>> | undefined;
  return {
    begin(names) {
      begun ??= new Map([...new Set(names)].slice(0, mostEarly).map((name) => [name, logIn(name)]));
      void Promise.allSettled(begun.values());
    },
    shell(name) {
      const login = begun?.get(name) ?? logIn(name);
      begun?.delete(name);
      return login;
    },
  };
}
