import { describe, expect, it } from 'vitest';
import { decodeText } from '../../../src/util/decode.js';
import { Source } from '../../../src/yaml/source.js';

const gbkCodes = { 楼: 'c2a5', 密: 'c3dc', 码: 'c2eb', 主: 'd6f7', '😀': '9439fc36' };
const gbk = (text) =>
  Buffer.concat([...text].map((sign) => Buffer.from(gbkCodes[sign] ?? sign, gbkCodes[sign] && 'hex')));
const utf8 = (text) => Buffer.from(text);
const latin1 = (text) => Buffer.from(text, 'latin1');
const little = (text) => Buffer.from(text, 'utf16le');
const big = (text) => little(text).swap16();
const marked = (save) => (text) => save(`\ufeff${text}`);
const hosts = '- {name: node1, address: 192.0.2.1, user: root}\n'.repeat(100);

describe.each([
  // Alone, the two bytes of 楼 are also the UTF-8 of ¥.
  ['GBK with a line that is valid UTF-8', gbk, '# 密码\nfloor: 楼\n'],
  ['GBK with one character among many lines', gbk, `${hosts}role: 主\n`],
  ['a GBK password', gbk, 'Pw1密码9!'],
  ['GB18030 with a long sequence', gbk, '# 密码😀主\na: 1\n'],
  ['Latin-1', latin1, 'city: München\nplace: [café]\n'],
  ['a Latin-1 password', latin1, 'pässwörd\n'],
  ['UTF-8', utf8, 'price: ¥😀😀楼\n'],
  ['UTF-8 with a mark', marked(utf8), 'a: é😀\n'],
  ['UTF-16LE', little, 'floor: 楼😀\n'],
  ['UTF-16BE', big, 'floor: 楼😀\n'],
  ['UTF-16LE with a mark', marked(little), '密码'],
  ['UTF-16BE with a mark', marked(big), '密码'],
  ['an empty file', utf8, ''],
])('%s', (_, save, text) => {
  it('is read as it was written, by each reader', () => {
    expect(new Source('', save(text)).text).toBe(text);
    expect(decodeText(save(text))).toBe(text);
  });

  it('keeps every other byte, wherever it is edited', () => {
    const source = new Source('', save(text));
    const signs = [...text];
    for (let at = Math.max(0, signs.length - 30); at <= signs.length; at++) {
      const [before, gone, after] = [signs.slice(0, at).join(''), signs[at] ?? '', signs.slice(at + 1).join('')];
      const edited = source.spliced([{ start: before.length, end: before.length + gone.length, text: 'x' }]);
      expect(edited.equals(save(`${before}x${after}`)), `at ${at}`).toBe(true);
    }
  });
});
