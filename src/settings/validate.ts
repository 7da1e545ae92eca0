import * as z from 'zod';
import type { NodejoinError } from '../model/errors.js';
import { closest, suggestion } from '../util/suggest.js';
import { listOf } from '../util/text.js';
import type { KeyPath, SettingsFile } from './files.js';

type Issue = z.core.$ZodIssue;

// What KubeKey, Ansible and SSH call the same things.
const otherNames = new Map([
  ['identityFile', 'identity'],
  ['privateKeyPath', 'identity'],
  ['key', 'identity'],
  ['username', 'user'],
  ['ip', 'address'],
  ['hostname', 'name'],
  ['nodes', 'hosts'],
  ['timezone', 'zone'],
  ['command', 'run'],
]);

const shapes: Record<string, string> = { string: 'one value', array: 'a list', object: 'a map', record: 'a map' };

/** The keys that a schema allows at a path. */
function keysAt(schema: z.core.$ZodType, path: KeyPath): string[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNonOptional) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  const [key, ...rest] = path;
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (!(schema instanceof z.ZodObject)) return [];
  const shape = schema.shape as Record<string, z.core.$ZodType>;
  const inner = key === undefined ? undefined : shape[String(key)];
  return key === undefined ? Object.keys(shape) : inner ? keysAt(inner, rest) : [];
}

/** An unknown key comes first, since it often explains why another is missing. */
function mostTelling(issues: Issue[]): Issue | undefined {
  const flat = issues.flatMap((issue): Issue[] => {
    if (issue.code !== 'invalid_union') return [issue];
    const fitting = issue.errors.filter(
      (branch) => !branch.some(({ code, path }) => code === 'invalid_type' && !path.length),
    );
    const inner = mostTelling(fitting.sort((a, b) => a.length - b.length)[0] ?? []);
    return [inner ? { ...inner, path: [...issue.path, ...inner.path] } : issue];
  });
  return flat.find(({ code }) => code === 'unrecognized_keys') ?? flat[0];
}

function unknownKey(file: SettingsFile, known: string[], path: KeyPath, key: string): NodejoinError {
  const at = [...path, key];
  if (path.length === 0 && key === 'apiVersion') {
    const remedy = `Pass a KubeKey file with -f. nodejoin's ${file.kind} starts with "version: 1".`;
    return file.invalid(at, `This is a KubeKey or Kubernetes file, not nodejoin's ${file.kind}.`, remedy);
  }
  // What follows the colon may be a secret.
  const [name = ''] = key.split(/[:：=\s]/);
  if (name !== key)
    return file.invalid(at, `No plain colon and space follow ${name}.`, `Write "${name}: " and then its value.`);
  const meant = closest(key, known) ?? known.find((candidate) => candidate === otherNames.get(key));
  return file.invalid(
    at,
    `Unknown key ${key}.`,
    meant ? `Did you mean ${meant}?` : `The keys here are ${listOf(known, 20)}.`,
  );
}

function explain(file: SettingsFile, schema: z.ZodType, issue: Issue): NodejoinError {
  const { path } = issue;
  const key = String(path.findLast((part) => typeof part === 'string') ?? `The ${file.kind}`);
  const name = typeof path.at(-1) === 'number' ? `An entry of ${key}` : key;
  if (issue.code === 'unrecognized_keys') return unknownKey(file, keysAt(schema, path), path, issue.keys[0] ?? '');
  if (issue.code === 'custom') {
    const { message, remedy, code } = issue.params?.error as NodejoinError;
    return file.invalid(path, message, remedy, code === 'value-invalid' ? undefined : code);
  }
  if (issue.code === 'invalid_key') return file.invalid(path, `"${key}" cannot be a key here.`, 'Check its spelling.');
  if (issue.code === 'too_small') return file.invalid(path, `${name} is an empty list.`, 'Fill it in, or remove it.');
  if (key === 'password' || key === 'passphrase' || path.join('.') === 'notify.webhook.secret') {
    const remedy = `Write ${key}: { env: NAME } or ${key}: { file: PATH }.`;
    return file.invalid(path, `The inventory holds no secret itself, only where the ${key} is kept.`, remedy);
  }
  if (issue.input === undefined && issue.code !== 'invalid_union') {
    return file.invalid(path, `${name} is missing.`, key === 'version' ? 'Add the line "version: 1".' : 'Add it.');
  }
  if (issue.code === 'invalid_value') {
    const remedy = suggestion(typeof issue.input === 'string' ? issue.input : '', issue.values.map(String));
    return file.invalid(path, `${name} cannot be ${JSON.stringify(issue.input)}.`, remedy);
  }
  const shape = issue.code === 'invalid_type' ? shapes[issue.expected] : undefined;
  const remedy =
    shape === 'a list'
      ? `Write it as ${key}: [a, b], or with a dash before each entry.`
      : 'Check its indentation, and quote a value that holds a colon, a comma or brackets.';
  return file.invalid(path, shape ? `${name} must be ${shape}.` : `${name} has the wrong form.`, remedy);
}

/** The file's data if it fits the schema; otherwise the first fault, with its line. */
export function validated<T>(file: SettingsFile, schema: z.ZodType<T>): T {
  const result = schema.safeParse(file.data, { reportInput: true });
  // Without the keys that are not set, which would otherwise blank what they are merged over.
  if (result.success) return JSON.parse(JSON.stringify(result.data)) as T;
  const issue = mostTelling(result.error.issues);
  throw issue ? explain(file, schema, issue) : result.error;
}
