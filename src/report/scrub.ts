import { redact, redactProse } from '../util/secrets.js';
import { printable } from './style.js';

// Scripts match on these, so a password that happens to be `ok` or part of a host's name must leave them whole.
const identifiers = new Set([
  'id',
  'name',
  'code',
  'command',
  'runId',
  'outcome',
  'state',
  'severity',
  'fix',
  'status',
  'result',
  'address',
  'internalAddress',
  'roles',
  'user',
  'labels',
]);

/** A copy of a report with secrets and control characters taken out of its prose. */
export function scrubbed<T>(report: T): T {
  const scrub = (key: string, value: unknown): unknown => {
    if (identifiers.has(key)) return value;
    if (typeof value === 'string') return (key === 'evidence' ? redact : redactProse)(printable(value));
    if (Array.isArray(value)) return value.map((item) => scrub(key, item));
    if (!value || typeof value !== 'object' || value instanceof Date) return value;
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, scrub(name, field)]));
  };
  return scrub('', report) as T;
}
