import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { addressesOf } from '../../../src/engines/hosts-text.js';
import { candidate, docker, runningUnit } from '../../support/facts.js';
import { configText, endpoint, hostsFile, inventoryText, joiner, success, world } from './world.js';

const good = `joins host-d; cat >&2 <<'END'
10:00:00 UTC [ETCDConfigureModule] Restart etcd
10:00:00 UTC skipped: [host-a]
10:00:00 UTC [JoinNodesModule] Join worker node
10:00:00 UTC success: [host-d]
${success}
END`;
const failsOn = (host) => `cat >&2 <<'END'
10:00:00 UTC [JoinNodesModule] Join worker node
error: Pipeline[AddNodesPipeline] execute failed: Module[JoinNodesModule] exec failed: 
failed: [${host}] [JoinWorkerNode] exec failed after 5 retries: join node failed: Failed to exec command: sudo -E
	[ERROR Port-10250]: Port 10250 is in use
To see the stack trace of this error execute with --v=5 or higher: Process exited with status 1
END
exit 1`;
const kk4Success =
  "echo '10:00:00 UTC [Playbook nodejoin/add-nodes-x] finish. total: 9,success: 9,ignored: 0,failed: 0'";

async function join(place, options = {}, hosts = [joiner()]) {
  const steps: string[] = [];
  const engine = await place.engine(options);
  return { engine, steps, ...(await engine.join(hosts, (line) => steps.push(line))) };
}

describe('a good run', () => {
  it("stops firewalld itself under a running Docker, so as to restore Docker's chains", async () => {
    const place = world({ runs: [good] });
    const { facts } = candidate('host-d', { units: { firewalld: runningUnit }, runtime: { docker: docker() } });
    await join(place, {}, [{ ...joiner(), facts }]);
    expect(place.machine('host-d').stoppedBeforeKk).toBe('firewalld');
  });

  it('gives kk a private copy, shows its steps and removes the copy', async () => {
    const place = world({ runs: [good] });
    const { failures, problems, steps } = await join(place, { args: ['--skip-pull-images'] });
    expect([failures.size, problems]).toEqual([0, []]);
    expect(steps.filter((step) => step.startsWith('kk'))).toEqual(['kk 3.1.12: Join worker node']);
    const { args, mode, names } = place.call();
    expect(args).toEqual(['add', 'nodes', '-f', expect.any(String), '--yes', '--skip-pull-images']);
    expect([mode, names]).toEqual(['-rw-------', ['host-a', 'host-b', 'host-c', 'host-d']]);
    expect(existsSync(args[3])).toBe(false);
  });

  it("puts the inventory's secrets and the new host's in the copy", async () => {
    const place = world({ runs: [good] });
    const logins = { 'host-b': { address: 'host-b', password: 'from-inventory' } };
    await join(place, { logins }, [
      joiner('host-d', { login: { address: '192.0.2.14', port: 22, user: 'ops', password: '0123' } }),
    ]);
    expect(place.call().copy.hosts.map((host) => host.password)).toEqual([
      undefined,
      'from-inventory',
      undefined,
      '0123',
    ]);
  });

  it('keeps tokens and the certificate key out of the log', async () => {
    const key = 'ab12'.repeat(16);
    const place = world({
      runs: [`echo 'abcdef.0123456789abcdef'; echo 'Using certificate key:'; echo ${key}; ${good}`],
    });
    await join(place);
    expect(place.read('kk.log')).toContain('Using certificate key');
    expect(place.read('kk.log')).not.toMatch(/0123456789abcdef|ab12ab12/);
  });

  it("has the kubelet register held, keeps the host's settings and makes its names resolve before it starts kk", async () => {
    const place = world({ runs: [good] });
    await join(place, {}, [joiner('host-d', {}, { system: { hostname: 'ip-10-0-0-7' } })]);
    const { heldBeforeKk, backedUpBeforeKk, hostsBeforeKk } = place.machine('host-d');
    expect(heldBeforeKk).toContain('--register-with-taints=nodejoin/held=:NoSchedule');
    expect(backedUpBeforeKk).toBe(true);
    for (const name of ['host-d', 'ip-10-0-0-7']) expect(addressesOf(hostsBeforeKk, name)).toEqual(['192.0.2.14']);
  });

  it('starts a kk from elsewhere so that it works in the folder with the cache', async () => {
    const place = world({ runs: [good] });
    for (const folder of ['bin', 'kubekey']) mkdirSync(place.path(folder));
    renameSync(place.path('kk'), place.path('bin/kk'));
    await join(place, { kk: place.path('bin/kk') });
    expect(place.call().cwd).toBe(place.folder);
    expect(place.read('kk.log')).toMatch(/^\$ kk add nodes/);
  });

  it.each([
    [{}, 'cn'],
    [{ KKZONE: '' }, ''],
  ])('infers the zone from live images unless it is set: %j', async (env, zone) => {
    const place = world({ runs: [good] });
    place.session.cluster.imageRepository = 'registry.cn-beijing.aliyuncs.com/kubesphereio';
    await join(place, { env });
    expect(place.call().zone).toBe(zone);
  });

  it('names the new workers to kk 4, clears the way for it and removes its record of the logins', async () => {
    const records = 'kubekey/runtime/kubekey.kubesphere.io/v1/inventories';
    const script = `mkdir -p ${records}/nodejoin-run ${records}/nodejoin-other; joins host-d; ${kk4Success}`;
    const place = world({ version: '4.0.6', config: inventoryText, runs: [script] });
    const { failures, problems } = await join(place);
    expect([failures.size, problems]).toEqual([0, []]);
    expect(place.call().args.join(' ')).toMatch(/^add nodes -i \S+ --worker host-d /);
    expect(place.machine('host-d').calls[0]).toBe('retire');
    expect(readdirSync(place.path(records))).toEqual(['nodejoin-other']);
  });
});

describe('what kk may join', () => {
  it("leaves out a listed worker that is no Node, or only another run's placeholder", async () => {
    const place = world({ config: configText({ workers: ['host-b', 'host-e', 'host-f'] }), runs: [good] });
    await join(place);
    expect(place.call().names).toEqual(['host-a', 'host-b', 'host-d']);
  });

  it('does not start kk with a control-plane host that is no Node', async () => {
    const place = world({ config: configText({ masters: ['host-a', 'host-f'] }), runs: [good] });
    await expect(join(place)).rejects.toMatchObject({ code: 'listed-not-joined' });
    expect(place.has('runs')).toBe(false);
  });

  it('does not start kk for a host that is not held', async () => {
    const place = world({ runs: [good] });
    place.held.length = 0;
    await expect(join(place)).rejects.toMatchObject({ code: 'hold-lost' });
    expect(place.has('runs')).toBe(false);
  });

  it.each([
    '-f',
    '-yf',
    '--filename=x',
    '--worker=host-f',
    '--control-plane',
    '--etcd=x',
    '--override',
    '--set=add_nodes=x',
  ])('refuses to pass on %s', async (arg) => {
    await expect(world().engine({ args: [arg] })).rejects.toMatchObject({ code: 'kk-argument', outcome: 'invalid' });
  });
});

describe('a bad run', () => {
  it.each([
    ['echo "You cannot set up both."', /quit with exit code 0.*cannot set up both/],
    [`echo '${success}'`, /reported success, but host-d has not registered/],
  ])('is not taken in by exit code 0: %s', async (script, message) => {
    const { failures } = await join(world({ runs: [script] }));
    expect(failures.get('host-d')).toMatchObject({
      code: 'kk-joined-nothing',
      message: expect.stringMatching(message),
    });
  });

  it('names the task and the cause, and counts a host that kk reset after it had registered', async () => {
    const place = world({ runs: [`marks reported.host-d; ${failsOn('host-d')}`] });
    const { failures } = await join(place);
    expect(failures.get('host-d').message).toBe(
      'kk 3.1.12 failed at "Join worker node" on host-d: [ERROR Port-10250]: Port 10250 is in use',
    );
    expect(place.has('call.2')).toBe(false);
  });

  it('runs once more without the new host that failed it', async () => {
    const place = world({ runs: [failsOn('host-e'), good] });
    const { failures } = await join(place, {}, [joiner('host-d'), joiner('host-e')]);
    expect([...failures.keys()]).toEqual(['host-e']);
    expect(place.call(2).names).toEqual(['host-a', 'host-b', 'host-c', 'host-d']);
  });

  it('runs once more without a worker that failed it, and says so', async () => {
    const place = world({ runs: [failsOn('host-c'), good] });
    const { failures, problems } = await join(place);
    expect([failures.size, problems.map(({ id }) => id)]).toEqual([0, ['kk-failed-on-existing']]);
    expect(place.call(2).names).toEqual(['host-a', 'host-b', 'host-d']);
  });

  it('never runs without a control-plane host', async () => {
    const place = world({ runs: [failsOn('host-a'), good] });
    expect((await join(place)).failures.get('host-d').message).toContain('on host-a');
    expect(place.has('call.2')).toBe(false);
  });

  it('leaves a host unfinished when kk fails after its join', async () => {
    const { failures, unfinished } = await join(world({ runs: [`joins host-d; ${failsOn('host-a')}`] }));
    expect([failures.size, unfinished.get('host-d').code]).toEqual([0, 'kk-unfinished']);
  });

  it('ends kk at the time limit', async () => {
    const { failures } = await join(world({ runs: ['sleep 60'] }), { timeoutMs: 500 });
    expect(failures.get('host-d').code).toBe('kk-timeout');
  });

  it.each([
    ['stop', `sleep 1.5; joins host-d; ${failsOn('host-e')}`, undefined],
    ['kill', 'sleep 60', 'kk-interrupted'],
  ])('on %s, starts no second run', async (signal, script, code) => {
    const place = world({ runs: [`echo '10:00:00 UTC [M] Started' >&2; ${script}`, good] });
    const engine = await place.engine();
    const { failures } = await engine.join([joiner('host-d'), joiner('host-e')], (line) => {
      if (line.endsWith('Started')) place[signal].abort();
    });
    expect([failures.get('host-d')?.code, place.has('call.2')]).toEqual([code, false]);
    expect(addressesOf(place.machine('host-b').hosts, endpoint)).toEqual(['127.0.0.1']);
  });
});

describe('the existing nodes', () => {
  it('get their endpoint line back after a failed run', async () => {
    const place = world({ runs: [failsOn('host-d')] });
    await join(place);
    for (const name of ['host-a', 'host-b', 'host-c']) {
      expect(place.machine(name).hosts).toBe(hostsFile(['host-a', 'host-b', 'host-c', 'host-d'], '127.0.0.1'));
      expect(place.machine(name).note).toBeUndefined();
      expect(place.machine(name).repointed).toEqual([endpoint, expect.stringContaining('hosts-before-kk')]);
    }
  });

  it('get it back from a later, isolated run if nodejoin was killed', async () => {
    const place = world();
    for (const name of ['host-a', 'host-b']) {
      const note = `# visited: host-a host-b\n${hostsFile([name], '127.0.0.1')}`;
      Object.assign(place.machine(name), { note, hosts: hostsFile([name], '192.0.2.11') });
    }
    const engine = await place.engine({ isolate: true });
    await engine.restore([joiner()]);
    await engine.finish(joiner());
    expect(addressesOf(place.machine('host-b').hosts, endpoint)).toEqual(['127.0.0.1']);
    expect(place.labelled).toEqual({ 'host-d': { 'node-role.kubernetes.io/worker': '' } });
  });

  it('are left to the run that has taken over from this one', async () => {
    const place = world({ runs: [`echo '10:00:00 UTC [M] Started' >&2; sleep 60`] });
    await (
      await place.engine()
    ).join([joiner()], (line) => {
      if (!line.endsWith('Started')) return;
      place.machine('host-b').note = `# visited: host-b\n# run: successor\n${place.machine('host-b').note}`;
      place.kill.abort();
    });
    expect([place.machine('host-a').note, place.machine('host-b').note]).toEqual([undefined, expect.any(String)]);
  });

  it('keep the new line where only that one works', async () => {
    const place = world({ runs: [good] });
    place.machine('host-b').refuses = ['127.0.0.1'];
    await join(place);
    expect(addressesOf(place.machine('host-b').hosts, endpoint)).toEqual(['192.0.2.11']);
  });

  it('are reported when they lose the API or turn NotReady', async () => {
    const place = world({ runs: [`marks notReady.host-c; ${good}`] });
    place.machine('host-b').refuses = [endpoint];
    expect((await join(place)).problems).toMatchObject([
      { id: 'existing-node-api-unreachable', summary: expect.stringContaining('host-b') },
      { id: 'existing-node-not-ready', summary: expect.stringContaining('host-c') },
    ]);
  });

  it('are left alone by --isolate, yet stay in the hosts block', async () => {
    const place = world({ runs: [good] });
    const { engine } = await join(place, { isolate: true });
    await engine.finish(joiner());
    expect(place.call().names).toEqual(['host-a', 'host-d']);
    expect(place.machine('host-b').calls).toEqual([]);
    for (const { hosts, hostsBeforeKk } of ['host-a', 'host-d'].map(place.machine)) {
      expect(addressesOf(hosts, 'host-c')).toEqual(['192.0.2.13']);
      expect(hosts).not.toContain('nodejoin');
      // A registry or time server on a spared worker has to resolve while kk's own block lacks it.
      expect(addressesOf(hostsBeforeKk.split('# kubekey hosts END')[1], 'host-c')).toEqual(['192.0.2.13']);
    }
  });
});

it('says so when a node is left without its balancer', async () => {
  const config = configText({ more: '  controlPlaneEndpoint: {internalLoadbalancer: haproxy}\n' });
  const place = world({ config });
  Object.assign(place.machine('host-d'), { hosts: hostsFile(['host-d'], '192.0.2.11'), refuses: ['127.0.0.1'] });
  const engine = await place.engine();
  expect(await engine.finish(joiner())).toMatchObject([{ id: 'kk-unfinished' }]);
  place.machine('host-d').refuses = [];
  expect(await engine.finish(joiner())).toEqual([]);
  expect(addressesOf(place.machine('host-d').hosts, endpoint)).toEqual(['127.0.0.1']);
});
