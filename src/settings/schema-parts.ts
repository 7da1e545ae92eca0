// The schemas only judge; the loaders convert. So a built-in playbook loads without zod, which is slow to import.
import * as z from 'zod';
import { NodejoinError } from '../model/errors.js';
import { parseFlag, parseWhole } from './scalars.js';
import { badValue, checkLabel, parseDuration, parseTaint, parseTimeLimit } from './values.js';

function report(context: z.RefinementCtx, check: () => unknown, path: string[] = []): void {
  try {
    check();
  } catch (error) {
    if (!(error instanceof NodejoinError)) throw error;
    context.addIssue({ code: 'custom', message: error.message, params: { error }, path });
  }
}

/** Text that a parser must accept. */
export function checked(parse: (text: string) => unknown): z.ZodString {
  return z.string().superRefine((text, context) => report(context, () => parse(text)));
}

export function matching(pattern: RegExp, what: string, remedy: string): z.ZodString {
  return checked((text) => {
    if (!pattern.test(text)) throw badValue(`"${text}" is not ${what}.`, remedy);
  }).meta({ pattern: pattern.source });
}

// An editor types an unquoted value; nodejoin takes its text.
export const anyScalar = z.string().meta({ type: ['string', 'number', 'boolean', 'null'] });
export const text = matching(/\S/, 'a value', 'Fill it in, or remove the key.');
export const flag = checked(parseFlag).meta({ type: 'boolean' });
export const duration = checked(parseDuration).meta({ examples: ['90s', '15m', '1h30m'] });
export const timeLimit = checked(parseTimeLimit).meta({ examples: ['90s', '15m', '1h30m'] });
export const engine = z.enum(['kubekey', 'kubeadm']);
const variableName = /^[A-Za-z_]\w*$/;

export const version = checked((number) => {
  if (Number(number) !== 1)
    throw badValue(`This nodejoin reads version 1, not ${number}.`, 'Write version: 1, or upgrade.');
}).meta({ type: 'integer', const: 1 });

export function whole(minimum: number, maximum: number): z.ZodString {
  return checked((number) => parseWhole(number, minimum, maximum)).meta({ type: 'integer', minimum, maximum });
}

// The name is not echoed: what stands there by mistake is usually the secret itself.
const secretVariable = checked((name) => {
  if (!variableName.test(name))
    throw badValue('env must be the name of a variable.', 'Write the name alone, with no $.');
});

export const secret = z
  .union([z.strictObject({ env: secretVariable }), z.strictObject({ file: text })])
  .describe('Where a secret is kept: { env: NAME } or { file: PATH }.');

function checkedMap<T>(values: z.ZodType<T>, check: (key: string, value: T) => void): z.ZodType<Record<string, T>> {
  return z.record(z.string(), values).superRefine((map, context) => {
    for (const [key, value] of Object.entries(map)) report(context, () => check(key, value), [key]);
  });
}

export const labels = checkedMap(anyScalar, checkLabel).describe('Labels for the Node.');

function checkVariable(name: string): void {
  if (variableName.test(name)) return;
  // What follows an equals sign may be a secret.
  const shown = name.replace(/([=:：\s]).*/s, '$1...');
  throw badValue(
    `"${shown}" cannot name a variable.`,
    'Use letters, digits and underscores, then a colon and a space.',
  );
}

export const variables = checkedMap(anyScalar, checkVariable);
export const variablesOrSecrets = checkedMap(z.union([anyScalar, ...secret.options]), checkVariable);

const taintParts = z
  .strictObject({
    key: text,
    value: anyScalar.optional(),
    effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
  })
  .superRefine(({ key, value = '', effect }, context) =>
    report(context, () => parseTaint(`${key}=${value}:${effect}`)),
  );

export const taints = z
  .array(z.union([checked(parseTaint), taintParts]))
  .describe('Taints for the Node, each as key=value:Effect or as a map.');
