import { jsonOf } from '../util/attempt.js';
import { closest } from '../util/suggest.js';
import { badValue } from './values.js';

const placeholders = ['summary', 'outcome', 'cluster', 'added', 'held', 'failed', 'runId', 'time'] as const;

export type BodyValues = Record<(typeof placeholders)[number], string>;

/** Fills a webhook's body. Each value is escaped for a JSON string, so no text can break out of one. */
export function fillBody(template: string, values: Partial<BodyValues>): string {
  return template.replace(/\{\{\s*([\w.]+)\s*\}\}/g, (_, name: string) => {
    const known = placeholders.find((placeholder) => placeholder === name);
    if (known) return JSON.stringify(values[known] ?? known).slice(1, -1);
    const meant = closest(name, placeholders);
    const remedy = meant ? `Did you mean {{${meant}}}?` : `Use one of ${placeholders.join(', ')}.`;
    throw badValue(`The body has the unknown placeholder {{${name}}}.`, remedy);
  });
}

export function checkBodyTemplate(template: string): void {
  if (jsonOf(fillBody(template, {})) !== undefined) return;
  throw badValue('The body is not JSON.', 'Keep each placeholder inside a string, as in {"text": "{{summary}}"}.');
}
