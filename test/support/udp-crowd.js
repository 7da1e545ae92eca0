// Three senders at once against an echo server on loopback. Prints how many datagrams were echoed before one was not.
// Usage: PORT BURSTS
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const [port, bursts] = process.argv.slice(2).map(Number);

/** It keeps asking, as the rounds of a verification do. */
async function isEchoed(afterMs) {
  await sleep(afterMs);
  const socket = createSocket('udp4');
  const send = () => socket.send('x', port, '127.0.0.1');
  const again = setInterval(send, 250);
  send();
  try {
    return Boolean(await once(socket, 'message', { signal: AbortSignal.timeout(5000) }).catch(() => false));
  } finally {
    clearInterval(again);
    socket.close();
  }
}

let echoed = 0;
for (let burst = 0; burst < bursts && echoed === burst * 3; burst++) {
  const answers = await Promise.all([0, burst % 3, burst % 7].map(isEchoed));
  echoed += answers.filter(Boolean).length;
}
console.log(echoed);
