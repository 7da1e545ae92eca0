import { mustRun } from '../../model/shell.js';
import { pause } from '../../util/concurrency.js';
import { familyOf } from '../../util/ip.js';
import type { OneWay } from '../diagnosis/evidence.js';
import type { Sandbox } from '../pods/site.js';
import { echoPort, socketAddress } from '../wire/sockets.js';
import counters from './counters.sh';

const closedPort = echoPort + 1;
const sent = 5;
// A late answer to an earlier probe also arrives at a closed port.
const enough = 3;

async function read({ shell, pid }: Sandbox): Promise<{ arrived: number; corrupt: number }> {
  const output = await mustRun(shell, 'read packet counters', counters, { args: [pid] });
  const [arrived = 0, corrupt = 0] = output.split(' ').map(Number);
  return { arrived, corrupt };
}

/** An echo fails whichever way is blocked. Datagrams to a closed port need no answer: the pod's kernel counts them. */
export async function testOneWay(own: Sandbox, peer: Sandbox, family: 4 | 6, signal: AbortSignal): Promise<OneWay> {
  const send = (from: Sandbox, to: Sandbox): Promise<unknown>[] => {
    const address = socketAddress('udp', to.addresses.find((it) => familyOf(it) === family) ?? '', closedPort);
    return Array.from({ length: sent }, () => from.from({ kind: 'send', address, payload: Buffer.from('nodejoin') }));
  };
  const [hereBefore, thereBefore] = await Promise.all([read(own), read(peer)]);
  await Promise.all([...send(own, peer), ...send(peer, own)]);
  await pause(150, signal);
  const [here, there] = await Promise.all([read(own), read(peer)]);
  return {
    peer: peer.node,
    inbound: here.arrived - hereBefore.arrived >= enough,
    outbound: there.arrived - thereBefore.arrived >= enough,
    badChecksums: { here: here.corrupt - hereBefore.corrupt, there: there.corrupt - thereBefore.corrupt },
  };
}
