import { mustRun } from '../../model/shell.js';
import { pause } from '../../util/concurrency.js';
import { familyOf } from '../../util/ip.js';
import type { OneWay } from '../diagnosis/evidence.js';
import { counters } from '../pods/scripts.js';
import type { Sandbox } from '../pods/site.js';
import { echoPort, socketAddress } from '../wire/sockets.js';

const sinkPort = echoPort + 1;
const sent = 5;

async function read(pod: Sandbox, family: 4 | 6): Promise<{ arrived: number; corrupt: number }> {
  const args = [pod.pid, pod.containerId, String(family), String(sinkPort)];
  const output = await mustRun(pod.shell, 'read packet counters', counters, { args });
  const [arrived = 0, corrupt = 0] = output.split(' ').map(Number);
  return { arrived, corrupt };
}

/** An echo fails whichever way is blocked. These datagrams need no answer: they are seen where they arrive. */
export async function testOneWay(own: Sandbox, peer: Sandbox, family: 4 | 6, signal: AbortSignal): Promise<OneWay> {
  const send = (from: Sandbox, to: Sandbox): Promise<unknown>[] => {
    const address = socketAddress('udp', to.addresses.find((it) => familyOf(it) === family) ?? '', sinkPort);
    return Array.from({ length: sent }, () => from.from({ kind: 'send', address, payload: Buffer.from('nodejoin') }));
  };
  const [hereBefore, thereBefore] = await Promise.all([read(own, family), read(peer, family)]);
  await Promise.all([...send(own, peer), ...send(peer, own)]);
  await pause(150, signal);
  const [here, there] = await Promise.all([read(own, family), read(peer, family)]);
  return {
    peer: peer.node,
    inbound: here.arrived > hereBefore.arrived,
    outbound: there.arrived > thereBefore.arrived,
    badChecksums: { here: here.corrupt - hereBefore.corrupt, there: there.corrupt - thereBefore.corrupt },
  };
}
