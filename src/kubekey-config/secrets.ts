import type { KubeKeyConfig } from '../model/kubekey.js';
import { isSecretSetting, secretsWithin } from '../util/spot-secrets.js';
import { settingsIn } from '../yaml/secrets.js';
import { valueAt, type Scalar, type YamlDocument } from '../yaml/tree.js';
import { kindOf } from './layout.js';

/** The values that are secrets as a whole, in any document: KubeSphere's settings and add-ons have some too. */
export function secretScalars(documents: YamlDocument[]): Scalar[] {
  const named = settingsIn(documents).filter(({ name, value }) => isSecretSetting(name, value.text));
  const ofSecrets = documents
    .filter((document) => kindOf(document) === 'Secret')
    .flatMap((document) => ['data', 'stringData'].map((key) => ({ ...document, root: valueAt(document.root, key) })))
    .flatMap(({ root, ...document }) => (root ? settingsIn([{ ...document, root }]) : []));
  return [...new Set([...named, ...ofSecrets].map(({ value }) => value))];
}

/** Every secret that kk could print from these documents. */
export function secretsIn(documents: YamlDocument[]): string[] {
  const inside = settingsIn(documents).flatMap(({ name, value: { text } }) =>
    // A registry's `auth` is user:password in base64.
    name === 'auth'
      ? (/^[ -9;-~]+:([ -~]+)$/.exec(Buffer.from(text, 'base64').toString())?.[1] ?? [])
      : secretsWithin(text),
  );
  return [...secretScalars(documents).map(({ text }) => text), ...inside];
}

/** What reports show of a config in any case. */
export function namesIn({ path, kkConfigPath, name, hosts }: KubeKeyConfig): (string | undefined)[] {
  return [path, kkConfigPath, name, ...hosts.flatMap((host) => [host.name, host.address, host.user])];
}
