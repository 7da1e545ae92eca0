import { expect, test } from 'vitest';
import { explainRun } from '../../../src/engines/kubekey/run.js';

test.each([
  ['[JoinNode] exec failed after 3 retries: failed to get SSH session: EOF', 'connection-lost'],
  ['pull image failed: wait: remote command exited without exit status or exit signal', 'connection-lost'],
  ['could not establish connection to 192.0.2.14:22: ssh: handshake failed: EOF', 'connection-lost'],
  ['failed to get SSH session: ssh: setenv failed', 'kk-failed'],
  ['pull image failed: read: connection reset by peer', 'image-pull'],
])('"%s" from kk is %s', (words, code) => {
  const failure = { task: undefined, hosts: new Map([['host-d', [words]]]), general: [] };
  const kk: any = { version: { label: 'kk 3.1' } };
  expect(explainRun(kk, { ending: 'failure', failure, logFile: 'kk.log' }, 'host-d').code).toBe(code);
});
