// Real packets between network namespaces on a throwaway switch.
import { describe, expect, it } from 'vitest';
import { testReachability } from '../../../src/reachability/test-reachability.js';
import {
  addressFor,
  candidate,
  clusterNode,
  clusterSnapshot,
  engineTraits,
  hostFacts,
  hostSpec,
} from '../../support/facts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const vxlan = { kind: 'vxlan', protocol: 'udp', port: 8472 };
const ipip = { kind: 'ipip', protocol: 'ip', number: 4 };
const bgp = { kind: 'bgp', protocol: 'tcp', port: 179 };

/** host-a is the control plane, where a plain listener stands in for the API server. */
async function network({ names = ['host-d'], transports = [vxlan], bare = [], cni = 'flannel' } = {}) {
  const box = await sandbox();
  const plug = (name) => `
    ip netns add ${name}; ip link add ${name} type veth peer name eth0 netns ${name}; ip link set ${name} master switch up
    ip -n ${name} address add ${addressFor(name)}/24 dev eth0; ip -n ${name} link set eth0 up`;
  await box.sh(`ip link add switch up type bridge ${['host-a', ...names].map(plug).join('')}
    ip -n host-a link add flannel.1 up type vxlan id 1 dstport 8472
    ip netns exec host-a socat TCP-LISTEN:6443,fork PIPE >/dev/null 2>&1 &
    for _ in $(seq 100); do ip netns exec host-a grep -q :192B /proc/net/tcp && break; sleep 0.05; done`);

  const base = clusterSnapshot();
  const commands = [];
  const session = {
    run: { stop: new AbortController().signal },
    cluster: { ...base, cni: { ...base.cni, name: cni, transports } },
    controlPlane: { name: 'host-a' },
    facts: async (name) => hostFacts({ hostsFile: [{ address: '127.0.0.1', names: [base.endpoint.host] }] }, name),
    async shell(name) {
      if (name === 'host-b') throw new Error('host-b refused the login.');
      const shell = box.machine(name, { without: bare.includes(name) ? ['curl', 'socat'] : ['curl'] });
      return { name, run: (...call) => (commands.push(name), shell.run(...call)) };
    },
  };
  const filter = (name, rule) =>
    box.sh(
      `ip netns exec ${name} nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; add rule ip t c ${rule}'`,
    );
  const testAll = (facts = {}, traits = engineTraits()) =>
    testReachability(
      session,
      names.map((name) => candidate(name, facts)),
      traits,
    );
  const test = async (...options) => (await testAll(...options)).get('host-d');
  return { box, session, commands, filter, test, testAll };
}

const clear = { problems: [], skipped: [] };
const noTunnel = { id: 'overlay-blocked', reason: expect.stringContaining('with no tunnel') };
const only = (id, severity, summary) => ({
  problems: [{ id, severity, summary: expect.stringContaining(summary) }],
  skipped: [],
});

describe.runIf(canSandbox('ip', 'nft', 'socat', 'bash'))('testReachability', () => {
  it('passes open paths and leaves no process', async () => {
    const { box, test } = await network({ transports: [vxlan, ipip, bgp] });
    expect(await test()).toEqual(clear);
    expect(await box.sh('cat /proc/[0-9]*/cmdline')).not.toMatch(/SOCKET-CONNECT/);
  });

  it.each([
    [vxlan, [], 'host-d', 'udp dport 8472', 'VXLAN (UDP 8472) is blocked from host-a to host-d.'],
    [vxlan, [], 'host-a', 'udp dport 8472', 'VXLAN (UDP 8472) is blocked from host-d to host-a.'],
    [vxlan, ['host-d'], 'host-d', 'udp dport 8472', 'blocked from host-a to host-d.'],
    [vxlan, ['host-d'], 'host-a', 'udp dport 8472', 'blocked from host-d to host-a.'],
    [ipip, [], 'host-d', 'ip protocol 4', 'IPIP (IP protocol 4) is blocked from host-a to host-d.'],
    [ipip, [], 'host-a', 'ip protocol 4', 'IPIP (IP protocol 4) is blocked from host-d to host-a.'],
  ])('names the wire and the direction (%#)', async (transport, bare, at, match, summary) => {
    const { filter, test } = await network({ transports: [transport], bare });
    expect(await test()).toEqual(clear);
    await filter(at, `${match} drop`);
    expect(await test()).toMatchObject(only('overlay-blocked', 'error', summary));
  });

  it.for([[], ['host-d']])('tests an IPv6 underlay (%#)', async (bare, { skip }) => {
    const { box, session } = await network({ bare });
    skip((await box.run('test -e /proc/net/if_inet6')).code !== 0, 'the kernel has no IPv6');
    await box.sh('for end in a d; do ip -n host-$end address add 2001:db8::$end/64 dev eth0 nodad; done');
    session.cluster.nodes = [clusterNode('host-a', { addresses: ['2001:db8::a'] })];
    const host = candidate('host-d', {}, { spec: hostSpec('host-d', { internalAddress: '2001:db8::d' }) });
    const test = async () => (await testReachability(session, [host], engineTraits())).get('host-d');
    expect(await test()).toEqual(clear);
    await box.sh(
      `ip netns exec host-d nft 'add table ip6 t; add chain ip6 t c { type filter hook input priority 0; }; add rule ip6 t c udp dport 8472 drop'`,
    );
    expect(await test()).toMatchObject(only('overlay-blocked', 'error', 'from host-a to host-d.'));
  });

  it('does not take a lost burst for a block', async () => {
    const { filter, test } = await network();
    await filter('host-d', 'udp dport 8472 quota until 900 bytes drop');
    expect(await test()).toEqual(clear);
  });

  it('shows IPIP from a host without socat as not tested', async () => {
    const { test } = await network({ transports: [ipip], bare: ['host-d'] });
    const { problems, skipped } = await test();
    expect(problems).toEqual([]);
    expect(skipped).toContainEqual({
      id: 'overlay-blocked',
      reason: expect.stringMatching(/from host-d to host-a was not tested.*no socat/),
    });
  });

  it('needs only one direction for BGP', async () => {
    const { filter, test } = await network({ transports: [bgp] });
    await filter('host-d', 'tcp dport 179 reject');
    expect(await test()).toMatchObject({ ...only('overlay-blocked', 'warning', 'BGP (TCP 179)'), skipped: [noTunnel] });
    await filter('host-a', 'tcp dport 179 reject');
    expect(await test()).toMatchObject({ ...only('overlay-blocked', 'error', 'BGP (TCP 179)'), skipped: [noTunnel] });
  });

  it.each(['drop', 'reject', 'reject with tcp reset'])(
    'tells a closed kubelet port from a rule to %s',
    async (problem) => {
      const { filter, test } = await network();
      await filter('host-d', `tcp dport 10250 ${problem}`);
      expect(await test()).toMatchObject(only('kubelet-port-blocked', 'error', 'TCP 10250'));
    },
  );

  it('tries the API servers where the endpoint is a balancer on each node', async () => {
    const { filter, test } = await network();
    await filter('host-a', 'tcp dport 6443 reject');
    expect(await test()).toMatchObject(only('api-unreachable', 'error', '192.0.2.11:6443'));
  });

  it('skips what a firewall that the engine stops refuses, and otherwise names the rule', async () => {
    const { filter, test } = await network();
    await filter('host-d', 'udp dport 8472 reject');
    const text = '*filter\n:INPUT ACCEPT [0:0]\n:INPUT_ZONES - [0:0]\n-A INPUT -j REJECT\nCOMMIT\n';
    const facts = { firewall: { rulesets: [{ backend: 'legacy', family: 4, command: 'iptables', text }] } };
    expect(await test(facts)).toEqual({
      problems: [],
      skipped: [{ id: 'overlay-blocked', reason: expect.stringContaining('will stop firewalld') }],
    });
    expect((await test(facts, engineTraits({ stopsFirewall: false }))).problems[0].evidence).toContain('-j REJECT');
    expect(await test({ firewall: { unknown: 'timed out' } })).toEqual({
      problems: [],
      skipped: [{ id: 'overlay-blocked', reason: expect.stringContaining('timed out') }],
    });
  });

  it("skips what an earlier cluster's rule drops, since cleaning removes it", async () => {
    const { filter, test } = await network({ transports: [ipip] });
    await filter('host-d', 'ip protocol 4 drop');
    const text = `*filter
:INPUT ACCEPT [0:0]
:cali-INPUT - [0:0]
-A INPUT -m comment --comment "cali:a" -j cali-INPUT
-A cali-INPUT -p ipencap -m set --match-set cali40all-hosts-net src -m addrtype --dst-type LOCAL -j ACCEPT
-A cali-INPUT -p ipencap -m comment --comment "Drop IPIP packets from non-Calico hosts" -j DROP
COMMIT`;
    expect(
      await test({ firewall: { rulesets: [{ backend: 'legacy', family: 4, command: 'iptables', text }] } }),
    ).toEqual({
      problems: [],
      skipped: [{ id: 'overlay-blocked', reason: expect.stringContaining('old rule of calico') }],
    });
  });

  it('skips a peer that refuses the login', async () => {
    const { session, test } = await network();
    session.cluster.dns.pods.push({ name: 'coredns-2', node: 'host-b', addresses: [], ready: true });
    expect(await test()).toEqual({
      problems: [],
      skipped: [{ id: 'overlay-blocked', reason: expect.stringContaining('host-b refused the login') }],
    });
  });

  it('leaves out a cross-subnet tunnel within a subnet', async () => {
    const { filter, test } = await network({ transports: [{ ...vxlan, acrossSubnetsOnly: true }] });
    await filter('host-d', 'udp dport 8472 drop');
    expect(await test()).toEqual({ problems: [], skipped: [noTunnel] });
  });

  it('says that pod traffic with no tunnel was not tested', async () => {
    expect(await (await network({ transports: [bgp] })).test()).toEqual({ problems: [], skipped: [noTunnel] });
  });

  it("tries the CNI's own servers", async () => {
    const { box, session, filter, test } = await network();
    await box.sh(`ip netns exec host-a socat TCP-LISTEN:5473,fork PIPE >/dev/null 2>&1 &
      until ip netns exec host-a grep -q :1561 /proc/net/tcp; do sleep 0.05; done`);
    session.cluster.cni.servers = [{ title: 'Typha', port: 5473, addresses: ['192.0.2.11'] }];
    expect(await test()).toEqual(clear);
    await filter('host-a', 'tcp dport 5473 reject');
    expect(await test()).toMatchObject(only('cni-server-unreachable', 'error', 'Typha at 192.0.2.11:5473'));
  });

  it('asks a shared peer no more often for many hosts than for one', async () => {
    const names = [...'defghijklmno'].map((letter) => `host-${letter}`);
    const [one, many] = [await network(), await network({ names })];
    await one.test();
    expect([...(await many.testAll()).values()]).toEqual(names.map(() => clear));
    const atPeer = ({ commands }) => commands.filter((name) => name === 'host-a').length;
    expect(atPeer(many)).toBeLessThanOrEqual(atPeer(one) * 2);
  });

  it("finds the one blocked host among several by a peer's counter", async () => {
    const { box, filter, testAll } = await network({ names: ['host-d', 'host-e', 'host-f'], bare: ['host-a'] });
    await box.sh('ip -n host-a link delete flannel.1');
    await filter('host-a', 'ip saddr 192.0.2.15 udp dport 8472 drop');
    expect([...(await testAll())].filter(([, { problems }]) => problems.length).map(([name]) => name)).toEqual([
      'host-e',
    ]);
  });

  describe("at a Calico node, which turns away strangers' tunnel packets", () => {
    /** A stand-in prints the real counter the way iptables lists Calico's rule. */
    async function calicoNetwork(verb = 'Drop') {
      const made = await network({ transports: [ipip], cni: 'calico' });
      await made.filter('host-a', 'ip protocol 4 counter drop');
      await made.box.sh(`cat >/run/bin/iptables-nft <<'END'
#!/bin/sh
nft list table ip t | sed -n 's/.*counter packets \\([0-9]*\\).*/-A cali-INPUT -p ipencap -m comment --comment "${verb} IPIP packets from non-Calico hosts" -c \\1 0 -j ${verb.toUpperCase()}/p'
END
        chmod +x /run/bin/iptables-nft`);
      const first = (rule) => made.box.sh(`ip netns exec host-a nft insert rule ip t c ip protocol 4 ${rule}`);
      return { ...made, first };
    }

    it.each(['Drop', 'Reject'])('its rule to %s them shows their arrival', async (verb) => {
      const { first, test } = await calicoNetwork(verb);
      expect(await test()).toEqual(clear);
      await first('drop');
      expect(await test()).toMatchObject(only('overlay-blocked', 'error', 'from host-d to host-a'));
    });

    it("a sender that a dead Node's address lets in is heard", async () => {
      const { first, test } = await calicoNetwork();
      await first('accept');
      expect(await test()).toEqual(clear);
    });

    it("the path is untested if the node's tools do not show that rule", async () => {
      const { box, test } = await calicoNetwork();
      await box.sh('echo "exit 1" >/run/bin/iptables-nft');
      const skipped = [{ id: 'overlay-blocked', reason: expect.stringContaining('do not show') }];
      expect(await test()).toEqual({ problems: [], skipped });
    });
  });
});
