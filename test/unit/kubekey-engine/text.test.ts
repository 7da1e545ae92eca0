import { describe, expect, it } from 'vitest';
import { addressesOf, withAddresses } from '../../../src/engines/hosts-text.js';
import { causeOf, claimsSuccess, createLineCleaner, readFailure, stepOf } from '../../../src/engines/kubekey/log.js';
import { parseVersion } from '../../../src/engines/kubekey/version.js';

// All output here is synthetic, in the formats of the kk releases named.

it.each([
  ['version.BuildInfo{Version:"1.1.1", GitCommit:"abc", GoVersion:"go1.14.7"}', '1.1.1'],
  ['kk version: &version.Info{Major:"3", Minor:"1", GitVersion:"v3.1.12", GoVersion:"go1.23.4"}', '3.1.12'],
  ['{"major":"4","minor":"0","gitVersion":"v4.0.6-rc.1","goVersion":"go1.25.0"}', '4.0.6'],
  ['version.BuildInfo{Version:"latest", GoVersion:"go1.17.1"}', '2.3.0'],
  ['{"gitVersion":"v0.0.0-main"}', '4.0.6'],
  ['go version go1.23.4', undefined],
])('reads the version in %s', (output, number) => {
  expect(parseVersion(output, 'v1alpha2')?.number).toBe(number);
});

describe("kk's output", () => {
  it.each([
    [1, 'time="10:00:00 UTC" level=info msg="Installing kube binaries"', 'Installing kube binaries'],
    [1, 'INFO[10:00:00 UTC] Installing kube binaries', 'Installing kube binaries'],
    [3, '10:00:00 +08 [ConfigureOSModule] Get OS release', 'Get OS release'],
    [3, '10:00:00 UTC success: [host-a]', undefined],
    [3, '10:00:00 UTC [WARN] something', undefined],
    [4, '10:00:00 UTC [roles/native/dns] DNS | Set local DNS', 'DNS | Set local DNS'],
    [4, '10:00:00 UTC [Playbook default/add-nodes-x] start', undefined],
  ])('kk %i: the step in %s', (major, line, step) => {
    expect(stepOf(major, line)).toBe(step);
  });

  it("does not take kk 4's closing line for success when a task failed", () => {
    const closing = (failed) => [
      `10:00:00 UTC [Playbook a/b] finish. total: 20,success: 9,ignored: 0,failed: ${failed}`,
    ];
    expect([0, 1, 10].map((failed) => claimsSuccess(4, closing(failed)))).toEqual([true, false, false]);
  });

  it.each([
    [
      1,
      String.raw`time="10:00:00 UTC" level=info msg="Joining nodes to cluster"
time="10:00:09 UTC" level=error msg="Failed to exec command: sudo -E /bin/sh -c \"kubeadm join\" \r\n\t[ERROR Swap]: swap is on\r\n: Process exited with status 1" node=192.0.2.14
Error: Failed to join node: interrupted by error
Usage:`,
      ['Joining nodes to cluster', '192.0.2.14', '[ERROR Swap]: swap is on'],
    ],
    [
      3,
      `10:00:00 UTC [NodeBinariesModule] Download installation binaries
error: Pipeline[AddNodesPipeline] execute failed: Module[NodeBinariesModule] exec failed: 
failed: [LocalHost] [DownloadBinaries] exec failed after 1 retries: Failed to download helm binary: exit status 6`,
      ['Download installation binaries', undefined, 'Failed to download helm binary: exit status 6'],
    ],
    [
      3,
      '10:00:00 UTC [ERRO] host-b: socat is required.\n\nSee the manual.',
      [undefined, undefined, 'host-b: socat is required.'],
    ],
    [
      3,
      'Error: unknown flag: --json\nUsage:\n  kk add nodes [flags]\n\nFlags:\n  -y, --yes   Skip confirm check',
      [undefined, undefined, 'unknown flag: --json'],
    ],
    [3, 'panic: index out of range\n\ngoroutine 1 [running]:', [undefined, undefined, 'panic: index out of range']],
    [
      4,
      `10:00:00 UTC [roles/cri] Start the runtime
task [Start the runtime](nodejoin/add-nodes-x-y) run failed: 
[host-d][item=<nil>][0]: 
stdout: 
stderr: Job for containerd.service failed.
error: Process exited with status 1`,
      ['Start the runtime', 'host-d', 'Job for containerd.service failed.'],
    ],
    [
      4,
      `task [Prepare the OS](nodejoin/add-nodes-x-y) run failed:
[host-a][executor]: module run failed
[host-a][item=<nil>][0]:
stdout: first of many lines
setup.sh: line 9: No space left on device
stderr:
error: Process exited with status 1`,
      [undefined, 'host-a', 'setup.sh: line 9: No space left on device'],
    ],
  ])('kk %i: task, host and cause of failure %#', (major, text, expected) => {
    const { task, hosts, general } = readFailure(major, text.split('\n'));
    const [host, words = general] = [...hosts][0] ?? [];
    expect([task, host, causeOf(words)]).toEqual(expected);
  });

  it('loses colours, spinner frames, padding, keys and encoded files', () => {
    const lines = [
      '\r/ [\x1b[36ma\x1b[0m] running\r   \r[a] success\r',
      'done\0\0',
      '-----BEGIN RSA PRIVATE KEY-----',
      'c2VjcmV0',
      '-----END RSA PRIVATE KEY-----',
      'after',
      'QUJD'.repeat(60),
    ];
    expect(lines.map(createLineCleaner())).toEqual([
      '[a] success',
      'done',
      '[redacted]',
      '[redacted]',
      '[redacted]',
      'after',
      '[redacted]',
    ]);
  });
});

describe('the endpoint line', () => {
  const block = (lines) =>
    `# \xd6\xf7\xbb\xfa lb\n# kubekey hosts BEGIN\n192.0.2.11  host-a\n${lines}# kubekey hosts END\n`;

  it('is replaced inside the block, and other bytes stay', () => {
    expect(withAddresses(block('127.0.0.1 lb\n::1 lb\n'), 'lb', ['192.0.2.11'])).toBe(block('192.0.2.11  lb\n'));
  });

  it('goes where DNS served the name before', () => {
    expect(withAddresses(block('192.0.2.11 lb\n'), 'lb', [])).toBe(block(''));
  });

  it('is told from longer names, and leaves the other names on its line', () => {
    const text = withAddresses('192.0.2.1 lb.old\n192.0.2.2 lb registry\n', 'lb', ['192.0.2.3']);
    expect(['lb.old', 'registry', 'lb'].map((name) => addressesOf(text, name))).toEqual([
      ['192.0.2.1'],
      ['192.0.2.2'],
      ['192.0.2.3'],
    ]);
  });
});
