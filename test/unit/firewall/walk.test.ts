import { expect, test } from 'vitest';
import { savedTables } from '../../../src/firewall/iptables.js';
import { dropsOf, type Packet } from '../../../src/firewall/walk.js';
import { filterTable } from '../rules/scenario.js';

const vxlan: Packet = {
  hook: 'input',
  protocol: 'udp',
  port: 8472,
  source: '192.0.2.11',
  destination: '192.0.2.14',
  inDevice: 'eth0',
};
const summary = (drops) => drops.map(({ certain }) => (certain ? 'dropped' : 'maybe')).join() || 'passes';

test.each([
  [
    'dropped',
    ['-A INPUT -i lo -j ACCEPT', '-A INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT', '-A INPUT -j DROP'],
  ],
  ['passes', ['-A INPUT -p udp -m multiport --dports 53,8000:9000 -j ACCEPT', '-A INPUT -j DROP']],
  ['passes', ['-A INPUT ! -s 192.0.2.0/24 -j DROP']],
  ['dropped', ['-A INPUT ! -i docker+ -p udp -j REJECT --reject-with icmp-port-unreachable']],
  ['passes', [':SITE - [0:0]', '-A INPUT -j SITE', '-A SITE -s 192.0.2.11/32 -j RETURN', '-A SITE -j DROP']],
  ['dropped', [':SITE - [0:0]', '-A INPUT -j SITE', '-A INPUT -j DROP', '-A SITE -j RETURN']],
  ['passes', [':SITE - [0:0]', '-A INPUT -g SITE', '-A INPUT -j DROP']],
  ['dropped', ['-A INPUT -m comment --comment "was -j ACCEPT" -j DROP']],
  ['passes', ['-A INPUT -m mark --mark 0x8000/0x8000 -j DROP', '-A INPUT -j LOG']],
  ['passes', ['-A INPUT -m set --match-set banned src -j DROP']],
  ['maybe', ['-A INPUT -m iprange --src-range 192.0.2.1-192.0.2.99 -j ACCEPT', '-A INPUT -j DROP']],
])('iptables: %s by %j', (expected, lines) => {
  expect(summary(dropsOf({ backend: 'legacy', rulesets: [filterTable(lines)], nftables: null }, vxlan))).toBe(expected);
});

test('"all TCP and UDP" does not let IPIP in', () => {
  const table = filterTable(['-A INPUT -p tcp -j ACCEPT', '-A INPUT -p udp -j ACCEPT', '-A INPUT -j DROP']);
  const drops = dropsOf(
    { backend: 'legacy', rulesets: [table], nftables: null },
    { ...vxlan, protocol: 'ip', number: 4, port: undefined },
  );
  expect(drops).toEqual([{ rule: '-A INPUT -j DROP', chain: 'INPUT', certain: true, byPolicy: false, manager: null }]);
});

test.each([
  [
    'dropped',
    'inet',
    ['ct state established,related accept', 'iif "lo" accept', 'tcp dport { 22, 80 } counter packets 1 bytes 2 accept'],
  ],
  ['passes', 'inet', ['udp dport { 53, 8000-9000 } accept comment "do not drop"']],
  ['passes', 'ip', ['ip saddr 192.0.2.0/24 accept']],
  ['dropped', 'ip', ['ip saddr != 192.0.2.0/24 accept']],
  ['maybe', 'inet', ['ip saddr @nodes accept']],
  ['maybe', 'inet', ['iifname vmap { "eth0" : jump inside }']],
  ['passes', 'ip6', []],
])('nftables: %s by %s %j', (expected, family, lines) => {
  const body = ['type filter hook input priority filter; policy drop;', ...lines]
    .map((line) => `\t\t${line}\n`)
    .join('');
  const nftables = `table ${family} site {\n\tchain input {\n${body}\t}\n}\n`;
  expect(summary(dropsOf({ backend: 'nft', rulesets: [], nftables }, vxlan))).toBe(expected);
});

test('a comment is never taken for a target, in any table', () => {
  const rule = '-A PREROUTING -m comment --comment "was \\"-j DROP\\" -j DROP" -g mine';
  expect(savedTables(`*raw\n:PREROUTING ACCEPT [0:0]\n:mine - [0:0]\n${rule}\nCOMMIT\n`)).toMatchObject([
    {
      name: 'raw',
      chains: [{ policy: 'ACCEPT' }, { name: 'mine', policy: undefined }],
      rules: [{ chain: 'PREROUTING', target: 'mine', isGoto: true }],
    },
  ]);
});

test.each([
  ['dropped', [':SITE - [0:0]', '-A INPUT -j SITE', '-A INPUT -j DROP', '-A SITE -m set --match-set x src -j RETURN']],
  ['maybe', [':SITE - [0:0]', '-A INPUT -j SITE', '-A SITE -m set --match-set x src -j RETURN', '-A SITE -j DROP']],
  [
    'maybe',
    ['-A INPUT -j MARK --set-xmark 0x10/0x10', '-A INPUT -m mark --mark 0x10/0x10 -j ACCEPT', '-A INPUT -j DROP'],
  ],
  [
    'dropped',
    ['-A INPUT -j MARK --set-xmark 0x20/0x20', '-A INPUT -m mark --mark 0x10/0x10 -j ACCEPT', '-A INPUT -j DROP'],
  ],
])('a doubt reaches no further than it can: %s by %j', (expected, lines) => {
  expect(summary(dropsOf({ backend: 'legacy', rulesets: [filterTable(lines)], nftables: null }, vxlan))).toBe(expected);
});
