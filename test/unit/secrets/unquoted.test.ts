// Secrets that were written without the quotes that YAML needs.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { inventoryOf } from '../expansion/support.js';
import { cluster, inventory, parse, refusal } from '../kubekey-config/fixtures.js';

const inBraces = (login: string) => cluster().replace('password: "first-secret"', () => login);
const inBlock = (login: string) => inventory().replace('password: first-secret', () => login);
const refusedAt = (line: number) => ({ outcome: 'invalid', line, text: expect.not.stringMatching(/S3c|retPw/) });

describe('in the KubeKey config', () => {
  const anywhere = [
    'password: &S3c',
    'password: #S3c',
    'password=S3c',
    'password: !S3c',
    'password: !!S3c',
    'password: *S3c',
  ];

  test.each([...anywhere, 'password: S3c,retPw', 'password: S3c, retPw', 'password S3c', 'password: {S3c}'])(
    '{%s} is refused with its line',
    (login) => expect(refusal(() => parse(inBraces(login)))).toMatchObject(refusedAt(8)),
  );

  test.each([...anywhere, '  password=S3c', 'password: |S3c', 'password: >#S3c', 'password: @S3c'])(
    'a line %j is refused with its number, or with that of the line that it runs on from',
    (login) => expect(refusal(() => parse(inBlock(login)))).toMatchObject(refusedAt(login[0] === ' ' ? 14 : 15)),
  );

  test("a registry's password is judged like a host's", () => {
    const rest = '  registry: {auths: {example.com: {password: S3c,retPw}}}\n';
    expect(refusal(() => parse(cluster({ rest })))).toMatchObject(refusedAt(18));
  });

  test.each([
    ['password: S3c,retPw', 'S3c,retPw'],
    ['password: S3c#retPw # changed in May', 'S3c#retPw'],
    ['password: &shared S3c', 'S3c'],
    ['password: # none, it has a key', undefined],
    ['password: &none ""', undefined],
    ['password: "&S3c"', '&S3c'],
  ])('a line %j is read', (login, password) => expect(parse(inBlock(login)).hosts[1].password).toBe(password));

  test('whatever signs it holds, a password is read whole or refused unseen', () => {
    const signs = fc.string({ unit: fc.constantFrom(...'!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~'), maxLength: 2 });
    fc.assert(
      fc.property(fc.constantFrom(inBraces, inBlock), signs, signs, (config, first, second) => {
        const password = `${first}S3c${second}retPw`;
        let read;
        try {
          read = parse(config(`password: ${password}`)).hosts[1].password;
        } catch (error: any) {
          expect(error.outcome).toBe('invalid');
          expect(`${error.message} ${error.remedy}`).not.toMatch(/S3c|retPw/);
          return;
        }
        expect(read).toBe(password);
      }),
      { numRuns: 300, seed: 1 },
    );
  });
});

describe('in the inventory', () => {
  test.each([
    'defaults: {password: S3c,retPw}',
    'defaults: {password: &S3c }',
    'defaults: {user: ops, password=S3c}',
    'cluster: {env: {REGISTRY_TOKEN: S3c,retPw}}',
    'cluster: {env: {NO_PROXY: S3c,retPw}}',
    'cluster: {env: {PIN=S3c}}',
    'notify: {webhook: {url: "https://example.com", headers: {Authorization: Bearer S3c,retPw}}}',
  ])('%s is refused with its line', async (text) => {
    const error = await inventoryOf(text).catch((thrown) => thrown);
    expect({ ...error, text: `${error.message} ${error.remedy}` }).toMatchObject(refusedAt(2));
  });

  test('a comma with no space may still end a pair', async () => {
    const { cluster } = await inventoryOf('cluster: {env: {A: b,EMPTY: ,TOKEN: c,D: e}}');
    expect(cluster.env).toEqual({ A: 'b', EMPTY: '', TOKEN: 'c', D: 'e' });
  });
});
