import { expect, it } from 'vitest';
import { hanging, plainStyle, table } from '../../../src/report/style.js';

const narrow = { ...plainStyle, width: 20 };

it('aligns a table in which Chinese takes two columns', () => {
  expect(
    table([
      ['北京机房', 'a'],
      ['\x1b[31mnode1\x1b[39m', 'b'],
    ]),
  ).toEqual(['北京机房  a', '\x1b[31mnode1\x1b[39m     b']);
});

it('wraps Chinese by its width, under a Chinese lead', () => {
  expect(hanging('原因: ', '节点无法解析集群内部的域名请检查', narrow)).toEqual([
    '原因: 节点无法解析集',
    '      群内部的域名请',
    '      检查',
  ]);
});

it('breaks English between words, and leaves a long path whole', () => {
  expect(hanging('next: ', 'Look in /etc/kubernetes/admin.conf and try it once again', narrow)).toEqual([
    'next: Look in',
    '      /etc/kubernetes/admin.conf',
    '      and try it',
    '      once again',
  ]);
});

it("keeps the indentation and the gaps of another program's lines", () => {
  expect(hanging('seen: ', 'a   b\n  c\n\nd', narrow)).toEqual(['seen: a   b', '        c', '', '      d']);
});
