// `kk add nodes`: the same steps on the same hosts as the real one, traps included.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { cacheFiles } from './cache.js';
import { pausePoint, recordToken } from './controls.js';
import { Quit } from './log.js';
import { hostsBlock, joinConfiguration, runtimeSettings } from './node-files.js';
import { SUPPORTED_KUBERNETES } from './releases.js';
import { connect } from './ssh.js';
import { TASKS } from './tasks.js';

const SKIPPED = 'skipped';
const JOIN_FILE = '/etc/kubernetes/kubeadm-config.yaml';
const KUBECTL = '/usr/local/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf';
const ARCH = process.arch === 'x64' ? 'amd64' : process.arch;

const script = (name) => readFileSync(new URL(`steps/${name}.sh`, import.meta.url), 'utf8');
const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );
const write = (host, path, text) => host.sudo('mkdir -p "${1%/*}" && printf %s "$2" >"$1"', path, text);

export async function addNodes(run) {
  const { cluster, log } = run;
  run.dropped = new Set();
  try {
    await each(run, TASKS.connect, cluster.hosts, async (host) => {
      Object.assign(host, await connect(host));
      log.output(host, await host.sudo("echo 'Greetings, KubeKey!'"));
    });
    await pausePoint('connected');
    await precheck(run);
    await confirm(run);
    await checkCache(run);
    await changeHosts(run);
    if (run.dropped.size > 0) throw new Quit('error: there are some error in your spec hosts');
    log.success();
  } finally {
    for (const host of cluster.hosts) host.close?.();
  }
}

/** Runs a task on several hosts at once. One failure ends the run, or with --ignore-err drops that host. */
async function each({ log, options, dropped }, task, hosts, action) {
  log.task(task);
  const failures = [];
  await Promise.all(
    hosts
      .filter((host) => !dropped.has(host))
      .map(async (host) => {
        try {
          log.result(host, (await action(host)) === SKIPPED ? SKIPPED : 'success');
        } catch (error) {
          log.result(host, 'failed', error);
          failures.push({ host, error });
        }
      }),
  );
  if (failures.length > 0 && !options['ignore-err']) throw log.failure(task, failures);
  for (const { host } of failures) dropped.add(host);
}

async function precheck(run) {
  const { release, options, cluster } = run;
  const missing = [];
  await each(run, TASKS.precheck, cluster.hosts, async (host) => {
    const absent = await host.sudo(
      'for name; do command -v "$name" >/dev/null || echo "$name"; done',
      ...release.required(options),
    );
    missing.push(
      ...absent
        .split('\n')
        .filter(Boolean)
        .map((name) => `${host.name}: ${name} is required.`),
    );
    if (release.name !== '4') return;
    const unit = await host.sudo('systemctl show kubelet -p LoadState -p ActiveState');
    host.joined = !unit.includes('LoadState=not-found');
    if (host.joined && !unit.includes('ActiveState=active'))
      throw new Error('The kubelet service must be running and active when it is loaded.');
  });
  if (missing.length > 0) throw new Quit(missing.join('\n'));
}

async function confirm({ release, options }) {
  if (options.yes || release.name === '4') return;
  const prompt = () => process.stdout.write('Continue this installation? [yes/no]: ');
  const [yes, no] = release.name === '1.1' ? [/^yes$/, /^no$/] : [/^y(es)?$/i, /^no?$/i];
  const lines = createInterface({ input: process.stdin });
  try {
    prompt();
    for await (const line of lines) {
      if (yes.test(line.trim())) return;
      if (no.test(line.trim())) throw new Quit('', 0);
      prompt();
    }
  } finally {
    lines.close();
  }
  throw new Quit('error: EOF');
}

function checkCache(run) {
  const { release, options, cluster, workDir } = run;
  return each(run, TASKS.download, [{ name: 'LocalHost', address: '127.0.0.1' }], () => {
    if (!SUPPORTED_KUBERNETES.includes(`v${cluster.kubernetes}`)) {
      throw new Error(`No SHA256 found for kubeadm. v${cluster.kubernetes} is not supported.`);
    }
    const absent = cacheFiles(release.name, cluster, ARCH).find((file) => !existsSync(join(workDir, file)));
    if (absent && !options.artifact) throw new Error(`Failed to download ${absent}: curl: (6) Could not resolve host`);
  });
}

async function changeHosts(run) {
  const { release, options, cluster } = run;
  const { hosts } = cluster;
  const master = hosts.find((host) => host.master);
  const apiAddress = cluster.endpointAddress || master.internalAddress;

  await customScripts(run, 'preInstall');
  // kk 4 first drops the endpoint's line, then points every node at itself, and only then at the control plane.
  const block = hostsBlock(hosts, release.name === '4' ? undefined : apiAddress);
  await each(run, TASKS.prepareOs, hosts, async (host) => {
    if (release.name === '4') await host.sudo(script('install-packages'));
    await host.sudo(script('prepare-os'), host.name, block);
  });
  await pausePoint('os-prepared');
  const point = (host, address) => host.sudo(script('point-endpoint'), address);
  if (release.name === '4') await each(run, TASKS.localEndpoint, hosts, (host) => point(host, '127.0.0.1'));

  const token = await readStatus(run, master);
  const fresh = hosts.filter((host) => host.worker && !host.joined && (cluster.chosen?.includes(host.name) ?? true));
  await each(run, TASKS.runtime, fresh, (host) => installRuntime(run, host));
  if (!options['skip-pull-images']) await each(run, TASKS.pull, fresh, (host) => pullImages(run, host));
  await each(run, TASKS.install, fresh, async (host) => {
    // kk 4 writes the unit only along with the binary.
    if (release.name === '4' && (await succeeds(host.sudo('test -x /usr/local/bin/kubelet')))) return SKIPPED;
    await host.sudo(script('install-kubelet'), host.name, host.internalAddress);
  });
  if (release.name === '4') {
    await each(run, TASKS.endpoint, hosts, (host) => (host === master ? SKIPPED : point(host, apiAddress)));
  }
  await pausePoint('before-join');
  await each(
    run,
    { ...TASKS.join, attempts: release.joinAttempts },
    hosts.filter((host) => host.worker),
    (host) => (fresh.includes(host) ? joinWorker(run, host, token) : SKIPPED),
  );
  if (release.copiesAdminKubeconfig) await each(run, TASKS.kubeconfig, fresh, (host) => copyKubeconfig(run, host));
  await pausePoint('after-join');

  await each(run, TASKS.label, release.name === '3.1' ? hosts.filter((host) => host.worker) : fresh, (host) => {
    const labels = Object.entries(host.labels ?? {}).map(([key, value]) => `${key}=${value}`);
    // kk 2 sets an entry's labels from the host itself, with the kubeconfig that it copied there.
    const isOnHost = release.name === '2.3' && labels.length > 0;
    return (isOnHost ? host : master).sudo(
      `${isOnHost ? '/usr/local/bin/kubectl --kubeconfig /root/.kube/config' : KUBECTL} label --overwrite node "$@"`,
      host.name,
      'node-role.kubernetes.io/worker=',
      ...labels,
    );
  });
  if (cluster.haproxy) {
    const servers = hosts.filter((host) => host.master).flatMap((host) => [host.name, host.internalAddress]);
    // kk 4 turns only the new workers back to their balancers.
    await each(run, TASKS.endpoint, release.name === '4' ? fresh : hosts, async (host) => {
      if (!host.master) await host.sudo(script('install-haproxy'), cluster.registry, ...servers);
      await point(host, '127.0.0.1');
    });
  }
  await customScripts(run, 'postInstall');
}

async function customScripts(run, phase) {
  for (const { name, bash } of run.cluster.scripts?.[phase] ?? []) {
    await each(run, { ...TASKS.script, title: `Phase:${phase} script:${name}` }, run.cluster.hosts, (host) =>
      host.sudo(bash),
    );
  }
}

/** Marks the hosts that look joined, and gives a new token, which kk prints. */
async function readStatus(run, master) {
  const { release, cluster, workDir, log } = run;
  let token;
  await each(run, TASKS.status, [master], async () => {
    const [nodes, joinLine, kubeconfig] = await Promise.all([
      master.sudo(`${KUBECTL} get nodes -o json 2>/dev/null`),
      master.sudo('/usr/local/bin/kubeadm token create --print-join-command 2>/dev/null'),
      master.sudo('cat /etc/kubernetes/admin.conf'),
      master.sudo(
        `grep -q ClusterConfiguration ${JOIN_FILE} || { echo 'Failed to upload kubeadm certs: no InitConfiguration or ClusterConfiguration kind was found in the YAML file'; exit 1; }`,
      ),
    ]);
    token = joinLine.match(/--token (\S+)/)[1];
    log.output(master, joinLine);
    run.kubeconfig = kubeconfig;
    if (release.name === '4') {
      const records = join(workDir, 'runtime/kubekey.kubesphere.io/v1alpha1/tasks', run.options.namespace ?? 'default');
      mkdirSync(records, { recursive: true });
      writeFileSync(join(records, `add-nodes-${process.pid}.yaml`), `status:\n  stdout: ${token}\n`);
      return recordToken(token);
    }
    recordToken(token);
    mkdirSync(workDir, { recursive: true });
    writeFileSync(join(workDir, `config-${cluster.name}`), kubeconfig);
    const { items } = JSON.parse(nodes);
    for (const host of cluster.hosts) {
      host.joined = items.some(
        ({ metadata, status }) =>
          (metadata.name === host.name && status.nodeInfo.kubeletVersion) ||
          status.addresses?.some(({ address }) => address === host.internalAddress),
      );
    }
  });
  return token;
}

function copyKubeconfig({ kubeconfig }, host) {
  const copy =
    'for home in /root "$(getent passwd "$1" | cut -d: -f6)"; do mkdir -p "$home/.kube"; echo "$2" >"$home/.kube/config"; done';
  return host.sudo(copy, host.user ?? 'root', kubeconfig);
}

const pauseTag = ({ kubernetes }) => (kubernetes.startsWith('1.20.') ? '3.2' : '3.10');

async function installRuntime({ release, cluster, workDir }, host) {
  const { runtime, registry } = cluster;
  const socket = runtime === 'docker' ? '/var/run/docker.sock' : '/run/containerd/containerd.sock';
  if (await succeeds(host.sudo('command -v "$1" && test -e "$2"', runtime, socket))) return SKIPPED;
  const authority = readFileSync(join(workDir, 'pki/registry/ca.pem'), 'utf8');
  for (const [path, text] of Object.entries(
    runtimeSettings({ runtime, registry, pause: pauseTag(cluster), authority }),
  )) {
    await write(host, path, text);
  }
  await host.sudo(script('install-runtime'), runtime, release.name === '4' ? '/usr/local/bin' : '/usr/bin');
}

async function pullImages({ cluster }, host) {
  const pull =
    cluster.runtime === 'docker' ? 'docker pull -q' : 'ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d';
  for (const image of [`pause:${pauseTag(cluster)}`, `kube-proxy:v${cluster.kubernetes}`]) {
    await host.sudo(`${pull} ${cluster.registry}/kubesphere/${image} >/dev/null`).catch((error) => {
      throw new Error(`pull image failed: ${error.message}`);
    });
  }
}

async function joinWorker({ release, cluster, log }, host, token) {
  await write(host, JOIN_FILE, joinConfiguration({ ...cluster, token }));
  // The join-fails fault: kubeadm is sent a file that it really rejects.
  await host.sudo(`if [ -e /opt/lab/join-fails ]; then sed -i 's/:6443/:planted-fault/' ${JOIN_FILE}; fi`);
  for (let attempt = 1; ; attempt += 1) {
    try {
      log.output(
        host,
        await host.sudo(
          `/usr/local/bin/kubeadm join --config=${JOIN_FILE} --ignore-preflight-errors=FileExisting-crictl,ImagePull`,
        ),
      );
      return;
    } catch (error) {
      if (release.name !== '4') log.output(host, await host.sudo('/usr/local/bin/kubeadm reset -f || true'));
      if (attempt === release.joinAttempts) throw new Error(`join node failed: ${error.message}`, { cause: error });
      log.retry(host, error);
      await sleep(100);
    }
  }
}
