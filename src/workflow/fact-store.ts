import { hasCode } from '../model/errors.js';
import type { FactName, HostFacts } from '../model/facts.js';
import type { Session } from '../model/session.js';
import { allFacts } from './read-facts.js';

type Reading = Promise<Partial<HostFacts>>;

/** Keeps the facts that have been read of each machine, and reads those that are lacking together. */
export function createFactStore(read: (machine: string, names: FactName[]) => Reading): {
  facts: Session['facts'];
  forget(): void;
} {
  const machines = new Map<string, Map<FactName, Reading>>();
  return {
    async facts<Name extends FactName>(
      machine: string,
      { fresh, only = allFacts as Name[] }: { fresh?: boolean; only?: readonly Name[] } = {},
    ) {
      const readings = (fresh ? undefined : machines.get(machine)) ?? new Map<FactName, Reading>();
      machines.set(machine, readings);
      const lacking = only.filter((name) => !readings.has(name));
      if (lacking.length > 0) {
        const reading = read(machine, lacking);
        for (const name of lacking) readings.set(name, reading);
        // The next caller gets a new connection. A machine that cannot be reached is not waited for again.
        reading.catch((error: unknown) => {
          if (hasCode(error, 'connection-lost')) for (const name of lacking) readings.delete(name);
        });
      }
      const entries = only.map(async (name) => [name, (await readings.get(name))?.[name]]);
      return Object.fromEntries(await Promise.all(entries)) as Pick<HostFacts, Name>;
    },
    forget: () => machines.clear(),
  };
}
