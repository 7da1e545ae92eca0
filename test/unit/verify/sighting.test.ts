// A probe pod is entered as soon as its host shows it, and proves nothing until its kubelet has reported it.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { attach } from '../../../src/verify/pods/scripts.js';
import { sightContainer } from '../../../src/verify/pods/container.js';
import { ProbePods } from '../../../src/verify/pods/probe-pods.js';
import sight from '../../../src/verify/pods/sight.sh';
import { Site } from '../../../src/verify/pods/site.js';
import { podSide } from '../../../src/verify/round.js';
import { clusterNode } from '../../support/facts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';
import { scene } from './stand-in-network.js';

const probed = vi.hoisted(() => vi.fn());
vi.mock('../../../src/verify/pod-round.js', () => ({
  probeFromPod: async (_, own) => (probed(own), { observations: [], baselines: [] }),
}));

const { signal } = new AbortController();
const [sandboxId, containerId] = ['a', 'b'].map((digit) => digit.repeat(64));

describe.runIf(canSandbox('unshare'))('on the host', () => {
  const pod = { metadata: { name: 'probe-1', uid: '12-34' } };
  const hosts = '# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n10.0.0.5\tprobe-1\nfd00::5\tprobe-1\n';

  /** Stand-in containers: idle shells of that name, each with its own /etc/hosts and cgroup. */
  async function sightAmong(...containers: [program: string, cgroup: string, hosts: string][]) {
    const box = await sandbox();
    await box.sh(': >/etc/hosts; ln -s /bin/sh /run/bin/pause; ln -s /bin/sh /run/bin/runc');
    for (const [index, args] of containers.entries()) {
      const { stderr } = await box.run(
        `cd /run; echo "0::$3" >cgroup$1; printf %s "$4" >hosts$1; mkfifo idle$1
        unshare -m sh -c "mount --bind hosts$1 /etc/hosts; exec $2 -c ': >up$1; read -r _ <idle$1'" >/dev/null 2>&1 &
        until [ -e up$1 ]; do sleep 0.01; done; mount --bind cgroup$1 /proc/$!/cgroup`,
        { args: [String(index), ...args] },
      );
      expect(stderr).toBe('');
    }
    return sightContainer(box, pod, signal);
  }

  it.each([
    (id) => `/kubepods/burstable/pod12-34/${id}`,
    (id) => `/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod12_34.slice/cri-containerd-${id}.scope`,
  ])('the container is told from the sandbox, with cgroup driver %#', async (cgroup) => {
    expect(await sightAmong(['pause', cgroup(sandboxId), ''], ['pause', cgroup(containerId), hosts])).toEqual({
      id: containerId,
      addresses: ['10.0.0.5', 'fd00::5'],
    });
  });

  it("neither another pod's container counts, nor one that is still being set up", async () => {
    const other = `/kubepods/pod56-78/${sandboxId}`;
    expect(await sightAmong(['pause', other, hosts], ['runc', `/kubepods/pod12-34/${containerId}`, hosts])).toBe(
      undefined,
    );
  });
});

describe('with a stand-in kubelet', () => {
  const running = {
    phase: 'Running',
    podIP: '10.0.0.5',
    containerStatuses: [{ containerID: `containerd://${containerId}`, state: { running: {} } }],
  };

  function node({ isSighted }) {
    let pod, show;
    const report = (status) => show([{ ...pod, status }]);
    const api = {
      watch: (_, { signal }, onChange) => {
        show = onChange;
        return new Promise((resolve) => signal.addEventListener('abort', resolve));
      },
      async create(_, made) {
        pod = { ...made, metadata: { ...made.metadata, uid: '12-34' } };
        report({ phase: 'Pending' });
        return pod;
      },
      delete: async () => {},
    };
    const answers = new Map([
      [sight, isSighted ? `address 10.0.0.5\ncontainer ${containerId}\n` : ''],
      [attach, 'pid 7\n'],
    ]);
    const shell: any = { run: async (script) => ({ code: 0, stdout: answers.get(script) ?? 'image pause:3.9\n' }) };
    const session: any = { api, run: { stop: signal, log() {} }, playbook: { verify: { namespace: 'nodejoin' } } };
    const reader: any = { runtimeOf: async () => 'containerd', podsOn: async () => [], warningsFrom: async () => [] };
    const pods = new ProbePods(session, { runId: 'run', token: 'token' }, 60_000);
    onTestFinished(() => pods.close());
    const site = new Site('host-d', async () => shell, reader, pods, { signal, patience: 1 });
    const subject: any = { name: 'host-d', site, peers: { sandboxes: async () => [] } };
    const podStart = async () =>
      (await podSide({ session, reader } as any, subject, clusterNode('host-d') as any, scene())).observations[0];
    probed.mockReset();
    return { site, report, podStart };
  }

  it('the probes go before the report, which then proves the start', async () => {
    const { report, podStart } = node({ isSighted: true });
    probed.mockImplementation(() => setTimeout(report, 50, running));
    expect(await podStart()).toMatchObject({ id: 'pod-start', result: 'pass' });
    expect(probed).toHaveBeenCalledWith(expect.objectContaining({ addresses: ['10.0.0.5'] }));
  });

  it('a pod that runs and is never reported has not started', async () => {
    expect(await node({ isSighted: true }).podStart()).toMatchObject({ id: 'pod-start', result: 'fail' });
  });

  it('the report is enough where the host shows nothing', async () => {
    const { site, report, podStart } = node({ isSighted: false });
    void site.start().then(() => setTimeout(report, 50, running));
    expect(await podStart()).toMatchObject({ id: 'pod-start', result: 'pass' });
  });

  it('a pod that was seen is not offered once it has ended', async () => {
    const { site, report } = node({ isSighted: true });
    expect(await site.sandbox(() => Date.now() + 5000)).toMatchObject({ pid: '7' });
    report({ phase: 'Failed' });
    expect(await site.sandbox(Date.now)).toBe(undefined);
  });
});
