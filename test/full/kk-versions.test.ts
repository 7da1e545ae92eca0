// `add` against the stand-in as each kk release, with the traps that they set.
import { afterAll, afterEach, beforeEach, describe, expect, it } from 'vitest';
import {
  WORK_DIR,
  fault,
  heal,
  kkCalls,
  lab,
  pauseKk,
  profile,
  readConfig,
  reset,
  sh,
  waitFor,
  writeFile,
} from '../lab/harness.js';
import { errorIds, expectExit, expectReleased, start } from '../support/lab-cluster.js';
import {
  NODES,
  configFlags,
  endpointLines,
  expectNoTraces,
  findingIds,
  hostsEntry,
  listOnly,
  nodeNames,
} from '../support/lab-kk.js';

// kk 1.1 knows only Docker, and kk 4 needs Kubernetes 1.23.
const releases = profile === 'legacy' ? ['1.1', '2.3'] : ['3.1', '4'];

/** Gives host-b an endpoint line that works and that no kk would write. */
const markEndpoint = () =>
  sh('host-a', 'ip addr replace 192.0.2.211/24 dev eth0').then(() =>
    sh('host-b', "sed -i 's/^192.0.2.11\\( *lb\\.\\)/192.0.2.211\\1/' /etc/hosts"),
  );

async function unmarkEndpoint() {
  await sh('host-b', "sed -i 's/^192.0.2.211/192.0.2.11/' /etc/hosts");
  await sh('host-a', 'ip addr del 192.0.2.211/24 dev eth0 2>/dev/null || true');
}

describe.each(releases)('kk %s', (release) => {
  const add = (code, ...args) => expectExit(code, 'add', '--yes', ...configFlags(release), ...args);
  beforeEach(() => lab('kk', release));
  afterEach(() =>
    Promise.all([heal('host-c'), reset('host-d', 'host-e'), unmarkEndpoint(), sh('bastion', 'rm -f kk-wrapper')]),
  );
  afterAll(() => lab('kk', releases[0]));

  it('is not taken in by exit code 0', async () => {
    // kk 1 to 3 are asked and told no; kk 4 is pointed at a host that has joined already.
    const edit = release === '4' ? 's/^host-d$/host-b/' : '/^--yes$/d';
    const wrapper = `#!/bin/bash\nmapfile -t args < <(printf '%s\\n' "$@" | sed '${edit}')\necho no | ${WORK_DIR}/kk "\${args[@]}"\n`;
    await writeFile('bastion', `${WORK_DIR}/kk-wrapper`, wrapper);
    await sh('bastion', 'chmod +x kk-wrapper');
    const config = await readConfig();
    expect(errorIds(await add(1, 'host-d', '--kk', './kk-wrapper', '--no-isolate'))).toEqual(['kk-joined-nothing']);
    expect([await nodeNames(), await readConfig()]).toEqual([NODES, config]);
  });

  it('joins one host, names the cause for the other, leaves a listed third alone and restores the endpoint', async () => {
    await Promise.all([fault('join-fails', 'host-e'), markEndpoint(), listOnly('host-f', release)]);
    const before = await endpointLines();
    const report = await add(1, 'host-d', 'host-e', '--no-isolate');
    expect(report.hosts.map(({ outcome }) => outcome)).toEqual(['ok', 'failed']);
    expect(report.hosts[1].findings).toContainEqual(
      expect.objectContaining({ id: 'kk-failed', summary: expect.stringMatching(/on host-e: .*planted-fault/) }),
    );
    expect(findingIds(report)).toContain('listed-not-joined');
    await expectReleased('host-d');
    expect(await nodeNames()).toEqual([...NODES, 'host-d']);
    expect(await readConfig()).not.toContain('host-e');
    expect((await kkCalls()).filter(({ config }) => config.includes('host-f'))).toEqual([]);
    expect(await endpointLines()).toEqual(before);
    await expectNoTraces();
  });

  it.runIf(profile === 'legacy')("is stopped in advance only if sshd will refuse its RSA key's signature", async () => {
    await fault('sha1-refused', 'host-d');
    const report = await expectExit(release === '1.1' ? 3 : 6, 'check', 'host-d');
    expect(errorIds(report).includes('kk-login-unusable')).toBe(release === '1.1');
  });

  // One release for each profile: what follows does not differ between them.
  it.runIf(release === releases[1])('stops at a dead worker only with --no-isolate', async () => {
    await fault('existing-node-unreachable', 'host-c');
    const { findings } = await add(3, 'host-d', '--no-isolate');
    expect(findings.find(({ id }) => id === 'existing-node-unreachable').remedy).toContain('--isolate');
    expect(await kkCalls()).toEqual([]);

    const written = () => sh('host-b', 'stat -c %y /etc/hosts /etc/hostname');
    const before = await written();
    await add(0, 'host-d');
    await expectReleased('host-d');
    expect(await written()).toBe(before);
    for (const host of ['host-a', 'host-d']) expect(await hostsEntry(host, 'host-c')).toBe('192.0.2.13');
  });

  it.runIf(release === '4')("goes on after a kill that left every node without the endpoint's name", async () => {
    const before = await endpointLines();
    const pause = await pauseKk('os-prepared');
    const job = start('add', 'host-d', '--yes', '--no-isolate', ...configFlags(release));
    const pid = await pause.reached();
    await job.kill('SIGKILL');
    await waitFor(() => sh('bastion', `! kill -0 ${pid} && echo gone`), { timeoutMs: 5000, what: 'kk to die' });
    await pause.resume();
    expect(await endpointLines()).toEqual(['', '', '']);

    // Even a run that keeps kk away from the workers puts them right.
    await add(0, 'host-d');
    expect(await endpointLines()).toEqual(before);
    await expectNoTraces();
  });
});
