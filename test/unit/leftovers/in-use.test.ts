// What looks like a leftover, and is somebody's network or data. The real scripts, on a throwaway machine.
import { describe, expect, it } from 'vitest';
import { clean, retireKubelet } from '../../../src/leftovers/clean.js';
import { judgeLeftovers } from '../../../src/leftovers/judge.js';
import { candidate, clusterSnapshot } from '../../support/facts.js';
import { idle, leftoverFacts, put, standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const judge = async (host, cni = 'calico', more = {}) => {
  const cluster = clusterSnapshot();
  const facts = { ...(await leftoverFacts(host)), ...more };
  return judgeLeftovers(candidate('host-d', facts), { ...cluster, cni: { ...cluster.cni, name: cni } } as any);
};
const bridge = (name) => `ip link add ${name} type bridge; ip address add 10.32.0.1/24 dev ${name}`;
const enabled = (unit) =>
  `mkdir -p /etc/systemd/system/multi-user.target.wants; ln -s /x /etc/systemd/system/multi-user.target.wants/${unit}.service`;

describe.runIf(canSandbox('ip'))('a network that runs without Kubernetes', () => {
  it.each([
    ['weave', idle('weaver'), 'calico'],
    ['flannel.1', idle('flanneld'), 'calico'],
    ['flannel.1', enabled('flanneld'), 'calico'],
    ['vxlan.calico', idle('calico-node'), 'flannel'],
    ['cilium_host', idle('cilium-agent'), 'calico'],
  ])('keeps %s (%#)', async (link, daemon, cni) => {
    const host = await sandbox();
    await host.sh(bridge(link));
    expect((await judge(host, cni)).problems[0].action.items).toEqual([`link ${link} (10.32.0.1/24)`]);
    await host.sh(daemon);
    expect(await judge(host, cni)).toMatchObject({
      problems: [],
      skipped: [{ reason: expect.stringContaining("in use by the host's own") }],
    });
  });

  it("keeps the links of an Open vSwitch in a container, beside Kube-OVN's leftovers", async () => {
    const host = await sandbox();
    await host.sh(
      `${bridge('br-int')}; mkdir /var/log/kube-ovn; : >/var/log/kube-ovn/log; ${idle('ovs-vswitchd')}\nsleep 0.2; rm /run/bin/ovs-vswitchd`,
    );
    expect((await judge(host)).problems[0].action.items).toEqual(['/var/log/kube-ovn']);
  });

  it("is a leftover when its daemon is a pod's", async () => {
    const host = await sandbox();
    await host.sh(`${bridge('weave')}; ${idle('weaver')}
      { cat /proc/self/cgroup; echo 0::/kubepods/pod1/c; } >/run/cgroup; mount --bind /run/cgroup /proc/$!/cgroup`);
    expect((await judge(host)).problems[0].action.items).toEqual(['link weave (10.32.0.1/24)']);
  });

  it("blocks the join where the cluster's CNI would take it over, or lose its pods to it", async () => {
    const host = await sandbox();
    await host.sh(`${bridge('flannel.1')}; ${enabled('flanneld')}`);
    const cniConfigs = [{ file: '10-flannel.conflist', network: 'cbr0', plugins: ['flannel'] }];
    const problems = [
      ...(await judge(host, 'flannel')).problems,
      ...(await judge(host, 'weave', { cniConfigs })).problems,
    ];
    expect(problems.map(({ id, severity, action }) => [id, severity, action])).toEqual([
      ['stale-bridge', 'error', undefined],
      ['stale-cni-conf', 'error', undefined],
    ]);
  });
});

describe.runIf(canSandbox('ip'))('cleaning', () => {
  it('keeps and lists a nameless Docker volume that holds files, and removes an empty one', async () => {
    const host = await sandbox();
    const [filled, empty] = ['a', 'b'].map((digit) => digit.repeat(64));
    await host.sh(`mkdir -p /var/v/${filled} /var/v/${empty}/folder; echo k8s_db >/run/containers; ${idle('dockerd')}`);
    await put(host, { [`/var/v/${filled}/db/rows`]: 'precious' });
    await standIn(
      host,
      'docker',
      `shift 2; case $* in
        ps*) cat /run/containers ;;
        inspect*) for name in ${filled} ${empty}; do echo "$name /var/v/$name"; done; echo ' /var/lib/kubelet/x' ;;
        rm*) : >/run/containers; case $* in *' -v '*) rm -r /var/v/* ;; esac ;;
        'volume rm'*) rm -r "/var/v/$3" ;;
      esac`,
    );
    const { action } = (await judge(host)).problems[0];
    await clean(host, action.step.leftovers, 'r');
    expect(await host.sh('cat /run/containers; ls /var/v; cat /var/v/*/db/rows')).toBe(`${filled}\nprecious`);
    expect(action.items).toEqual([expect.stringMatching(`stay: /var/v/${filled}$`)]);
  });

  it("backs up what a containerd pod wrote to its image's volume", async () => {
    const host = await sandbox();
    const volume = '/var/lib/containerd/io.containerd.grpc.v1.cri/containers/c1/volumes/v';
    await put(host, { [`${volume}/rows`]: 'precious', '/run/containers': 'c1\n', '/run/containerd/x': '' });
    await host.sh(`${idle('containerd')}
      "${process.execPath}" -e "net.createServer().listen('/run/containerd/containerd.sock', process.exit)"`);
    await standIn(
      host,
      'ctr',
      `shift 4; case $* in
        'containers list'*) cat /run/containers ;;
        'containers info'*) echo '  "source": "${volume}",' ;;
        'containers delete'*) : >/run/containers; rm -rf /var/lib/containerd ;;
      esac`,
    );
    const backup = await clean(host, (await judge(host)).problems[0].action.step.leftovers, 'r');
    expect(await host.sh(`cat ${backup}/files${volume}/rows`)).toBe('precious');
  });

  it.each([
    ['cleaning', (host) => clean(host, [], 'r')],
    ['retiring the kubelet', (host) => retireKubelet(host, 'r')],
  ])("does not count the hold's drop-in as a leftover, and %s removes it", async (_, act) => {
    const host = await sandbox();
    await put(host, { '/etc/systemd/system/kubelet.service.d/99-nodejoin-hold.conf': '[Service]' });
    expect((await judge(host)).problems).toEqual([]);
    await act(host);
    expect(await host.sh('find /etc /var -name "*hold*"')).toBe('');
  });
});
