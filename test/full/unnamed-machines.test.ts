// What `add` does to the machines around the new host, and what it says of that one.
import { afterEach, describe, expect, it } from 'vitest';
import { exec, fault, heal, images, lab, profile, reset, sh } from '../lab/harness.js';
import { etcOf } from '../support/direct-lab.js';
import { errorIds, expectExit, findNode } from '../support/lab-cluster.js';

const add = ['add', 'host-d', '--yes'];
const isActive = async (host, unit) => (await exec(host, ['systemctl', 'is-active', unit])).code === 0;

describe.runIf(profile === 'current')('a firewall', () => {
  afterEach(() => Promise.all([heal('host-c'), reset('host-d')]));

  it("stays on a worker, and is an action on the new host, like that one's name", async () => {
    await Promise.all([fault('firewalld-on', 'host-d'), sh('host-d', 'hostname ip-192-0-2-14')]);
    await sh('host-c', 'systemd-run --quiet --unit firewalld sleep infinity');
    try {
      const before = await Promise.all(['host-b', 'host-c'].map(etcOf));
      expect(errorIds(await expectExit(3, ...add, '--no-isolate'))).toContain('kk-rewrites-existing');
      const { hosts } = await expectExit(0, ...add);
      expect(await Promise.all([isActive('host-c', 'firewalld'), isActive('host-d', 'firewalld')])).toEqual([
        true,
        false,
      ]);
      expect(await Promise.all(['host-b', 'host-c'].map(etcOf))).toEqual(before);
      for (const id of ['rename-host', 'stop-firewall'])
        expect(hosts[0].actions).toContainEqual(expect.objectContaining({ id, status: 'done' }));
    } finally {
      await exec('host-c', ['systemctl', 'stop', 'firewalld']);
    }
  });
});

describe.runIf(profile === 'legacy')('the admin kubeconfig', () => {
  afterEach(() => reset('host-d').then(() => lab('kk', '1.1')));

  it.each(['1.1', '2.3'])('that kk %s copies to a worker is gone after the join', async (release) => {
    await lab('kk', release);
    const entry = '{name: host-d, address: 192.0.2.14, user: deploy, password: lab-password, labels: {pool: ci}}';
    await sh('bastion', `sed -i 's|^  hosts:$|&\\n  - ${entry}|' config-sample.yaml`);
    await expectExit(0, ...add);
    expect((await exec('host-d', ['sh', '-c', 'grep -rl client-key-data /root /home /var/lib/nodejoin'])).stdout).toBe(
      '',
    );
    expect((await findNode('host-d')).metadata.labels.pool).toBe('ci');
  });
});

describe.runIf(profile === 'legacy')("the operator's container on the new host", () => {
  afterEach(() => reset('host-d'));

  it('keeps its published port when firewalld is stopped', async () => {
    const flush = 'for table in nat filter; do iptables -t $table -F; iptables -t $table -X; done';
    await sh(
      'host-d',
      `docker run -d -p 8080:80 ${images.busybox} busybox httpd -f
      echo '${flush}' >/run/flush
      printf '[Service]\\nExecStart=/bin/sleep infinity\\nExecStop=/bin/sh /run/flush\\n' >/etc/systemd/system/firewalld.service
      systemctl start firewalld`,
    );
    await expectExit(0, ...add);
    expect(await isActive('host-d', 'firewalld')).toBe(false);
    expect(await sh('host-d', 'iptables -t nat -S DOCKER')).toMatch(/--dport 8080 -j DNAT/);
  });
});
