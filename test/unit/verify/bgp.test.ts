// The probe of BGP sessions, against stand-ins for BIRD that answer in its format.
import { describe, expect, it, vi } from 'vitest';
import birdScript from '../../../src/verify/probes/bird.sh';
import { isWaitingForPeers, probeBgp } from '../../../src/verify/probes/bgp.js';
import { parseBird } from '../../../src/cni/bird.js';
import { addressFor } from '../../support/facts.js';
import { put } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { calicoIpip } from './fixtures.js';

const session = (name, isUp) =>
  ` Mesh_${addressFor(name).replaceAll('.', '_')} BGP      master   up     17:39:20    ${isUp ? 'Established' : 'Connect'}\n`;
const bird = (sessions, waitSeconds = 0) =>
  `0024-  Wait timer is ${waitSeconds}/240\n${Object.entries(sessions)
    .map(([name, isUp]) => session(name, isUp))
    .join('')}`;

function probe(birds, kubeletOfPeer = 'ok') {
  const site = (name) => ({
    shell: async () => ({ run: async () => ({ code: birds[name] ? 0 : 1, stdout: birds[name] }) }),
  });
  const controlPlane = vi.fn(async () => ({ ending: kubeletOfPeer }));
  const verification = { ids: ['bgp-sessions'], session: { cluster: calicoIpip }, site, controlPlane };
  return probeBgp(verification as any, { site: site('host-d'), peers: { names: ['host-c', 'host-b'] } } as any);
}

describe('a session that is down', () => {
  const own = bird({ 'host-b': true, 'host-c': false }, 166);

  it('fails the node while the other end serves its other peers', async () => {
    const { observation, routing } = await probe({ 'host-d': own, 'host-b': bird({ 'host-c': true }) });
    expect(observation).toMatchObject({ result: 'fail', attempts: [{ subject: 'host-c' }] });
    expect(isWaitingForPeers(routing)).toBe(false);
  });

  it.each([
    ['has lost its other sessions too', false, 'ok'],
    ['has only just died', true, 'timeout'],
  ])('is waited out when the other end %s', async (_, isUpElsewhere, kubelet) => {
    const { observation, routing } = await probe(
      { 'host-d': own, 'host-b': bird({ 'host-c': isUpElsewhere }) },
      kubelet,
    );
    expect(observation).toMatchObject({ result: 'pass', detail: '1 of 2 BGP sessions up' });
    expect(routing).toMatchObject({ waitSeconds: 166, lost: [{ peer: 'host-c', peersFault: expect.any(String) }] });
    expect(isWaitingForPeers(routing)).toBe(true);
  });

  it('is not judged by a node that has no such peer', async () => {
    const { observation } = await probe({ 'host-d': own, 'host-c': bird({ 'host-b': true }) });
    expect(observation.result).toBe('fail');
  });
});

it('a silent BIRD fails the node only where those of others answer', async () => {
  expect((await probe({ 'host-b': bird({}) })).observation.result).toBe('fail');
  expect((await probe({})).observation.result).not.toBe('fail');
});

it.runIf(canSandbox('socat'))('the script asks each socket that is there, and ends with the last reply', async () => {
  const host = await sandbox();
  await put(host, {
    '/run/bird': `echo '0001 BIRD ready.'; read -r _; echo '0013 Daemon is up'; read -r _; printf '${session('host-b', true)}0000 \\n'; sleep 60`,
  });
  await host.sh(
    "socat UNIX-LISTEN:/run/bird.ctl 'SYSTEM:sh /run/bird' >/dev/null 2>&1 & until [ -S /run/bird.ctl ]; do sleep 0.02; done",
  );
  const { code, stdout } = await host.run(birdScript, { args: ['/run/bird.ctl', '/run/bird6.ctl'] });
  expect([code, parseBird(stdout).sessions]).toMatchObject([0, [{ address: '192.0.2.12', isUp: true }]]);
  expect((await host.run(birdScript, { args: ['/run/bird6.ctl'] })).code).toBe(1);
});
