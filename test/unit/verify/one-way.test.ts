// The real script and the real socat, between two network namespaces.
import { describe, expect, it } from 'vitest';
import { testOneWay } from '../../../src/verify/evidence/one-way.js';
import { vantageOf } from '../../../src/verify/wire/vantage.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const signal = new AbortController().signal;

async function twoPods() {
  const box = await sandbox();
  await box.sh('ip netns add own; ip netns add peer; ip link add eth0 netns own type veth peer name eth0 netns peer');
  const pod = async (node, last): Promise<any> => {
    const addresses = [`10.9.0.${last}`, `fd00::${last}`];
    const pid = await box.sh(`ip -n ${node} link set lo up; ip -n ${node} link set eth0 up
      ip -n ${node} address add ${addresses[0]}/24 dev eth0; ip -n ${node} address add ${addresses[1]}/64 dev eth0 nodad
      ip netns exec ${node} sh -c 'echo $$ >/run/${node}.pid; exec sleep 60' >/dev/null 2>&1 &
      until [ -s /run/${node}.pid ]; do sleep 0.02; done; cat /run/${node}.pid`);
    const from = vantageOf(box.machine(node), undefined, { signal, patience: 1 });
    // Every process has "/" in its cgroup file.
    return { node, shell: box, pid: pid.trim(), containerId: '/', addresses, from };
  };
  return { box, own: await pod('own', 1), peer: await pod('peer', 2) };
}

describe.runIf(canSandbox('ip', 'socat', 'nft'))('the direction of a loss', () => {
  it.each([4, 6] as const)('is found over IPv%i, whatever else comes to the pod meanwhile', async (family) => {
    const { box, own, peer } = await twoPods();
    // A new link takes a moment to carry anything.
    await expect
      .poll(() => testOneWay(own, peer, family, signal), { timeout: 20_000 })
      .toMatchObject({ inbound: true, outbound: true });

    await box.sh(`ip netns exec own nft 'add table inet t;
      add chain inet t in { type filter hook input priority 0; }; add rule inet t in iifname eth0 meta l4proto udp drop'`);
    // As a DNS cache on the host does, once its own upstream has timed out.
    const lateAnswer = 'echo SERVFAIL | socat -u - UDP4-SENDTO:127.0.0.1:40000';
    const from = (exchange) =>
      box
        .machine('own')
        .run(lateAnswer)
        .then(() => own.from(exchange));
    expect(await testOneWay({ ...own, from }, peer, family, signal)).toMatchObject({ inbound: false, outbound: true });
    expect(await testOneWay(peer, own, family, signal)).toMatchObject({ inbound: true, outbound: false });
  });

  it("is not sought through a pid that is no longer the pod's", async () => {
    const { box, own, peer } = await twoPods();
    await expect(testOneWay({ ...own, containerId: 'f'.repeat(64) }, peer, 4, signal)).rejects.toThrow(
      'process is gone',
    );
    expect(await box.sh(`cat /proc/${own.pid}/net/udp`)).not.toContain(':1B60');
  });
});
