import { invalidInput } from '../model/errors.js';
import type { SecretRef, Variables } from '../model/settings.js';
import { decodeText } from '../util/decode.js';
import { rememberSecret } from '../util/secrets.js';
import { secretsOfVariable, secretsWithin } from '../util/spot-secrets.js';
import { readInputFile } from '../yaml/read-file.js';
import type { SettingsFile } from './files.js';

/** A secret's value. A file's final line ending is not part of it. */
export function readSecret(ref: SecretRef): string {
  const secret =
    'env' in ref ? process.env[ref.env] : decodeText(readInputFile(ref.file, 'the secret file')).replace(/\n+$/, '');
  if (!secret) {
    const where = 'env' in ref ? `The variable ${ref.env} is empty or not set` : `The file ${ref.file} is empty`;
    throw invalidInput(`${where}, and a secret is to come from it.`, {
      code: 'secret-missing',
      remedy:
        'env' in ref ? `Export ${ref.env}, or keep the secret in a file: { file: PATH }.` : 'Put the secret in it.',
    });
  }
  rememberSecret(secret);
  return secret;
}

/** A reference with its path made absolute. */
export function secretIn(file: SettingsFile, ref: SecretRef): SecretRef {
  if ('file' in ref) return { file: file.resolve(ref.file) };
  // kk and the bastion's hooks inherit the variable, and may print it before anything here has needed it.
  rememberSecret(process.env[ref.env]);
  return ref;
}

export function valueIn(file: SettingsFile, written: string | SecretRef): string | SecretRef {
  return typeof written === 'string' ? written : secretIn(file, written);
}

export function variablesIn(file: SettingsFile, written: Variables = {}): Variables {
  return Object.fromEntries(Object.entries(written).map(([name, value]) => [name, valueIn(file, value)]));
}

export function reveal(value: string | SecretRef): string {
  return typeof value === 'string' ? value : readSecret(value);
}

/** The variables with their secrets read. */
export function readVariables(variables: Variables): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, reveal(value)]));
}

/** For secrets that were written out where ordinary values also stand. */
export function rememberSecretsAmong(variables: Variables, commandLines: string[]): void {
  for (const [name, value] of Object.entries(variables)) {
    if (typeof value === 'string') secretsOfVariable(name, value).forEach(rememberSecret);
  }
  commandLines.flatMap(secretsWithin).forEach(rememberSecret);
}
