// Which entries of a kubeconfig are one cluster's. Names prove nothing: every kubeadm cluster uses the same ones.
import { parseDocument, stringify } from 'yaml';
import { attempt } from '../util/attempt.js';
import { certificatesOf, fingerprintsOf, isAdmin, isIssuedBy } from '../util/certificates.js';

type Fields = Partial<Record<string, unknown>>;
type Kind = 'cluster' | 'context' | 'user';

interface Entry {
  name: unknown;
  fields: Fields;
}

export type CredentialScope = 'admin' | 'any';

const secretFields = ['client-key', 'client-key-data', 'token', 'tokenFile', 'password', 'auth-provider'];

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? value : {};
}

function read(text: string): Fields {
  const document = parseDocument(text, { logLevel: 'silent' });
  // An alias with no anchor throws, and the error would quote the file, which holds secrets.
  return document.errors.length === 0 ? fieldsOf(attempt((): unknown => document.toJS())) : {};
}

function listIn(config: Fields, kind: Kind): Fields[] {
  const list = config[`${kind}s`];
  return Array.isArray(list) ? list.map(fieldsOf) : [];
}

function entriesOf(config: Fields, kind: Kind): Entry[] {
  return listIn(config, kind).map((item) => ({ name: item.name, fields: fieldsOf(item[kind]) }));
}

function embedded({ fields }: Entry, key: string): string {
  const value = fields[`${key}-data`];
  return typeof value === 'string' ? Buffer.from(value, 'base64').toString() : '';
}

/** The CA certificates that a kubeconfig embeds, in PEM. */
export function authoritiesIn(text: string): string {
  return entriesOf(read(text), 'cluster')
    .map((cluster) => embedded(cluster, 'certificate-authority'))
    .join('\n');
}

/** The kubeconfig without a cluster's credentials: the same text if it has none, and null if it has nothing else. */
export function withoutCredentials(text: string, caCertificate: string, scope: CredentialScope): string | null {
  const config = read(text);
  const authorities = fingerprintsOf(caCertificate);
  const contexts = entriesOf(config, 'context');
  const ownClusters = entriesOf(config, 'cluster')
    .filter((cluster) =>
      fingerprintsOf(embedded(cluster, 'certificate-authority')).some((ca) => authorities.includes(ca)),
    )
    .map(({ name }) => name);

  const isOwn = (user: Entry): boolean => {
    const [certificate] = certificatesOf(embedded(user, 'client-certificate'));
    if (certificate) return isIssuedBy(certificate, caCertificate) && (scope === 'any' || isAdmin(certificate));
    if (scope === 'admin' || !secretFields.some((field) => user.fields[field])) return false;
    const clusters = contexts.filter(({ fields }) => fields.user === user.name).map(({ fields }) => fields.cluster);
    return clusters.length > 0 && clusters.every((name) => ownClusters.includes(name));
  };
  const users = entriesOf(config, 'user');
  const gone = users.filter(isOwn).map(({ name }) => name);
  if (gone.length === 0) return text;
  if (gone.length === users.length && ownClusters.length === listIn(config, 'cluster').length) return null;

  const keptContexts = listIn(config, 'context').filter(({ context }) => !gone.includes(fieldsOf(context).user));
  const current = config['current-context'];
  return stringify(
    {
      ...config,
      users: listIn(config, 'user').filter(({ name }) => !gone.includes(name)),
      contexts: keptContexts,
      // Never another context in its place: the next kubectl would go to a different cluster.
      'current-context': keptContexts.some(({ name }) => name === current) ? current : '',
    },
    { lineWidth: 0, version: '1.1' },
  );
}
