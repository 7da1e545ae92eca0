// What is on a host's disk when it first boots, above the cached layers.
import { randomUUID } from 'node:crypto';
import {
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { release } from 'node:os';
import { dirname, join } from 'node:path';
import { runtimeSettings } from '../kk/node-files.js';
import {
  CHECKOUT,
  FABRIC_ADDRESS,
  FLEET,
  HOSTS,
  NODES,
  PROFILES,
  REGISTRY,
  SPARES,
  STATE_DIR,
  WORK_DIR,
  addressOf,
  hostDir,
} from './layout.js';
import { labFile, must } from './run.js';

const COMMON_LAYER = join(STATE_DIR, 'common');
const SECRETS = join(STATE_DIR, 'secrets');
const DEPLOY_UID = 1000;
const SYSTEMD = ['/lib/systemd/systemd'];

function writeTree(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

const secret = (name) => readFileSync(join(SECRETS, name), 'utf8');

/** Makes this lab's keys, and the layer of settings that every host shares. */
export async function createCommonLayer() {
  mkdirSync(SECRETS, { recursive: true, mode: 0o700 });
  const certificate = 'openssl req -x509 -days 3650 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256';
  const script = `
    ssh-keygen -q -t rsa -b 2048 -m PEM -N '' -C root@bastion -f id_rsa
    ${certificate} -subj /CN=lab-ca -keyout ca.key -out ca.crt
    ${certificate} -subj /CN=${REGISTRY} -keyout registry.key -out registry.crt -CA ca.crt -CAkey ca.key \
      -addext subjectAltName=DNS:${REGISTRY} -addext basicConstraints=CA:FALSE`;
  await must(['sh', '-ec', script], { cwd: SECRETS });

  writeTree(COMMON_LAYER, {
    'opt/lab/bin/runc': labFile('guest/runc.sh'),
    'usr/sbin/swapon': labFile('guest/swap.sh'),
    'usr/sbin/swapoff': labFile('guest/swap.sh'),
    'etc/resolv.conf': `nameserver ${FABRIC_ADDRESS}\n`,
    'etc/apt/sources.list': 'deb [trusted=yes] http://apt.lab.test/ ./\n',
    // SHA-1 is accepted as on CentOS 7, for the sake of kk 1.
    'etc/ssh/sshd_config.d/lab.conf':
      'HostKey /etc/ssh/ssh_host_ed25519_key\nMaxStartups 100\nPubkeyAcceptedAlgorithms +ssh-rsa\n',
    // Left to itself, kubelet 1.20 looks for a cloud's metadata service when it starts.
    'etc/systemd/system.conf.d/lab.conf':
      '[Manager]\nDefaultEnvironment=AWS_EC2_METADATA_DISABLED=true PATH=/opt/lab/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin\n',
    'etc/systemd/journald.conf.d/lab.conf': '[Journal]\nReadKMsg=no\nAudit=\nStorage=volatile\nRuntimeMaxUse=32M\n',
    // A host may not set the machine's clock; with -x, chronyd tracks its server without doing so.
    'etc/systemd/system/chrony.service.d/lab.conf':
      '[Unit]\nConditionCapability=\n[Service]\nExecStart=\nExecStart=!/usr/sbin/chronyd -x $DAEMON_OPTS\n',
  });
  mkdirSync(join(COMMON_LAYER, 'usr/lib/modules'), { recursive: true });
  symlinkSync('lab', join(COMMON_LAYER, 'usr/lib/modules', release()));
}

/** The layers, read-only views and init of a host. */
export function blueprint(state, host) {
  const { runtime, layers, containerdFrom } = PROFILES[state.profile];
  const stack = (...names) => [COMMON_LAYER, ...names.map((name) => join(state.system, name))];
  const kit = [state.kit, '/opt/lab/kit'];
  if (host === 'fabric') {
    return {
      layers: [
        ...[state.kit, state.calicoImages].filter(Boolean).map((folder) => join(folder, 'registry')),
        ...stack('tools', 'base'),
      ],
      binds: [kit, [join(state.system, 'repo'), '/srv/apt']],
      init: ['/opt/lab/fabric'],
    };
  }
  if (host === 'bastion') {
    const binds = [kit, [CHECKOUT, CHECKOUT], [process.execPath, '/usr/local/bin/node']];
    if (npmFolder()) binds.push([npmFolder(), '/usr/local/lib/node_modules/npm']);
    return { layers: stack('tools', 'base'), binds, init: SYSTEMD };
  }
  if (FLEET.includes(host)) {
    return { layers: stack('base'), binds: [kit], init: ['sh', '-c', 'mkdir /run/sshd; exec /usr/sbin/sshd -D'] };
  }
  const own = NODES.includes(host) ? [`${runtime}-node`, ...layers] : layers;
  const withRuntime = [...(containerdFrom ? [state.containerd] : []), ...stack(...own)];
  return { layers: host === 'host-f' ? stack('base') : withRuntime, binds: [kit], init: SYSTEMD };
}

function npmFolder() {
  const npm = process.env.PATH.split(':')
    .map((folder) => join(folder, 'npm'))
    .find(existsSync);
  return npm && dirname(dirname(realpathSync(npm)));
}

export async function createDisk(state, host) {
  const disk = join(hostDir(host), 'disk');
  const known = host === 'fabric' || host === 'bastion' ? HOSTS : [host];
  const names = known.map((name) => `${addressOf(name)} ${name}\n`).join('');
  writeTree(disk, {
    'etc/hostname': `${host}\n`,
    'etc/machine-id': `${randomUUID().replaceAll('-', '')}\n`,
    'etc/hosts': `127.0.0.1 localhost\n::1 localhost ip6-localhost\n${names}`,
    'root/.ssh/authorized_keys': secret('id_rsa.pub'),
  });
  mkdirSync(join(disk, 'etc/ssh'));
  await must([
    'ssh-keygen',
    '-q',
    '-t',
    'ed25519',
    '-N',
    '',
    '-C',
    host,
    '-f',
    join(disk, 'etc/ssh/ssh_host_ed25519_key'),
  ]);

  if (host === 'fabric') furnishFabric(disk, names);
  else if (host === 'bastion') furnishBastion(state, disk);
  else if (!FLEET.includes(host)) furnishHost(state, host, disk);
}

function furnishFabric(disk, names) {
  const tls = { certificate: '/etc/lab/registry.crt', key: '/etc/lab/registry.key' };
  writeTree(disk, {
    'opt/lab/fabric': labFile('guest/fabric.sh'),
    'etc/hosts': `127.0.0.1 localhost\n${FABRIC_ADDRESS} ${REGISTRY} apt.lab.test time.lab.test\n${names}`,
    [tls.certificate]: secret('registry.crt'),
    [tls.key]: secret('registry.key'),
    'etc/lab/registry.yaml': JSON.stringify({
      version: '0.1',
      storage: { filesystem: { rootdirectory: '/srv/registry' } },
      http: { addr: `${FABRIC_ADDRESS}:443`, tls },
    }),
  });
}

function furnishBastion(state, disk) {
  writeTree(disk, {
    'usr/local/bin/nodejoin': '#!/bin/sh\nexec node /opt/nodejoin/dist/main.js "$@"\n',
    'root/.ssh/id_rsa.pub': secret('id_rsa.pub'),
    [`${WORK_DIR}/kubekey/pki/registry/ca.pem`]: secret('ca.crt'),
  });
  copyFileSync(join(SECRETS, 'id_rsa'), join(disk, 'root/.ssh/id_rsa'));
  mkdirSync(join(disk, 'opt'));
  symlinkSync(CHECKOUT, join(disk, 'opt/nodejoin'));
  symlinkSync('/opt/lab/kit/bin/kubectl', join(disk, 'usr/local/bin/kubectl'));
  for (const name of ['npm', 'npx']) {
    symlinkSync(`../lib/node_modules/npm/bin/${name}-cli.js`, join(disk, 'usr/local/bin', name));
  }
}

function furnishHost(state, host, disk) {
  for (const folder of ['containerd', 'docker', 'kubelet']) {
    mkdirSync(join(hostDir(host), 'data', folder), { recursive: true });
  }
  writeTree(disk, { 'home/deploy/.ssh/authorized_keys': secret('id_rsa.pub') });
  for (const path of ['home/deploy', 'home/deploy/.ssh']) chownSync(join(disk, path), DEPLOY_UID, DEPLOY_UID);
  if (!SPARES.includes(host)) {
    writeTree(disk, {
      'etc/chrony/chrony.conf': 'server time.lab.test iburst\ndriftfile /var/lib/chrony/chrony.drift\nmakestep 1 3\n',
    });
  } else if (state.profile !== 'legacy') {
    // Trusting the first answer saves four seconds of each join. On the other profile, a join waits as it would anywhere.
    writeTree(disk, { 'etc/chrony/conf.d/lab.conf': 'maxsamples 1\n' });
  }
  if (host === 'host-f') return;
  const { runtime, pause } = PROFILES[state.profile];
  writeTree(disk, runtimeSettings({ runtime, registry: REGISTRY, pause, authority: secret('ca.crt') }));
}
