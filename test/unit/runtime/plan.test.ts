// The layouts and settings here are synthetic.
import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { chooseFiles, versionPattern } from '../../../src/host/runtime/from-packages.js';
import { programCopies, readLayout } from '../../../src/host/runtime/layout.js';
import { registryTrust, settingsFiles } from '../../../src/host/runtime/settings.js';
import { proxyDropIn, unitFiles } from '../../../src/host/runtime/units.js';
import { containerd, docker } from '../../support/facts.js';
import { put, standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const layout = ({ files = {}, programs = [] as string[], units = {}, dockerdFlags = '' } = {}) => ({
  machine: 'node',
  programs: Object.fromEntries(programs.map((path) => [path.split('/').at(-1), path])),
  units: { docker: '', containerd: '', ...units },
  dockerdFlags,
  files: Object.entries<string>(files).map(([path, text]) => ({ path, realPath: path, mode: '644', text })),
});
const textOf = (file) => file.source.bytes.toString();

describe("Docker's settings", () => {
  const daemonJson = (settings) => ({ '/etc/docker/daemon.json': JSON.stringify(settings) });
  const reference = layout({
    files: daemonJson({
      'registry-mirrors': ['https://mirror.test'],
      'data-root': '/data',
      bip: '10.9.0.1/24',
      hosts: ['tcp://192.0.2.12'],
      'default-runtime': 'nvidia',
    }),
    dockerdFlags: '/usr/bin/dockerd --insecure-registry old.test:5000',
  });
  const settle = (host, isNew) =>
    settingsFiles(host, reference, { name: 'docker', cgroupDriver: 'systemd', sandboxImage: null, isNew });
  const shared = {
    'registry-mirrors': ['https://mirror.test'],
    'insecure-registries': ['old.test:5000'],
    'exec-opts': ['native.cgroupdriver=systemd'],
  };

  test("a new Docker gets the reference's, short of what suits only that machine", () => {
    expect(JSON.parse(textOf(settle(layout(), true)[0]))).toEqual({
      ...shared,
      'data-root': '/data',
      bip: '10.9.0.1/24',
    });
  });

  test.each([
    ['29.0.1', 'own', { 'min-api-version': '1.24', features: { 'containerd-snapshotter': false } }],
    ['29.0.1', 'containerd', { 'min-api-version': '1.24' }],
    ['28.5.2', 'own', {}],
  ] as const)('a new Docker %s beside a store of %s gets %j', (version, peersStore, expected) => {
    const peer = layout({ files: daemonJson({ 'min-api-version': '1.24' }) });
    const wanted = {
      name: 'docker',
      cgroupDriver: 'systemd',
      sandboxImage: null,
      isNew: true,
      version,
      peersStore,
    } as const;
    expect(JSON.parse(textOf(settingsFiles(layout(), peer, wanted)[0]))).toEqual({
      ...expected,
      'exec-opts': shared['exec-opts'],
    });
  });

  test('an installed one keeps its own, even with a BOM, and is written once', () => {
    const own = `\ufeff${JSON.stringify({ debug: true, 'exec-opts': ['native.cgroupdriver=cgroupfs'] })}\r\n`;
    const written = JSON.parse(textOf(settle(layout({ files: { '/etc/docker/daemon.json': own } }), false)[0]));
    expect(written).toEqual({ ...shared, debug: true });
    expect(settle(layout({ files: daemonJson(written) }), false)).toEqual([]);
  });

  test('flags that would clash with daemon.json move into it', () => {
    const unit =
      'ExecStart=/usr/bin/dockerd -H fd:// \\\n --exec-opt native.cgroupdriver=cgroupfs --registry-mirror=https://own.test';
    const host = layout({ units: { docker: unit } });
    expect(JSON.parse(textOf(settle(host, false)[0]))).toEqual({
      ...shared,
      'registry-mirrors': ['https://own.test', 'https://mirror.test'],
    });
    expect(unitFiles('docker', host, reference, []).map(textOf)).toEqual([
      expect.stringMatching(/ExecStart=\nExecStart=\/usr\/bin\/dockerd -H fd:\/\/ *\n$/),
    ]);
  });

  test('a broken file is named, not quoted or replaced', () => {
    const host = layout({ files: { '/etc/docker/daemon.json': '{ "password": hunter2 }' } });
    expect(() => settle(host, false)).toThrow('/etc/docker/daemon.json on node is not valid JSON.');
  });
});

describe("containerd's settings", () => {
  const cri = 'io.containerd.grpc.v1.cri';
  const toml = (text) => layout({ files: { '/etc/containerd/config.toml': text } });
  const reference = toml(`version = 2
    root = "/data/containerd"
    [metrics]
    address = "192.0.2.12:1338"
    [plugins."${cri}"]
    stream_server_address = "192.0.2.12"
    containerd = { default_runtime_name = "nvidia", runtimes.nvidia.options.BinaryName = "/usr/bin/gpu" }
    registry.mirrors."docker.io".endpoint = ["https://mirror.test"]
    registry.configs."own.test" = { auth.password = "hunter2", tls = { ca_file = "/ca.crt", key_file = "/node.key", cert_file = "/node.cert" } }`);
  const files = (host, peer = reference, isNew = false) =>
    settingsFiles(host, peer, {
      name: 'containerd',
      cgroupDriver: 'systemd',
      sandboxImage: 'own.test/pause:3.9',
      isNew,
    });
  const settle = (...args: Parameters<typeof files>): any => parse(textOf(files(...args)[0]));

  test("a package's stub gets a working CRI, keeps its data, and is written once", () => {
    const [file] = files(toml('\ufeffdisabled_plugins = ["cri", "zfs"]\r\n'));
    expect(file.mode).toBe('600');
    expect(textOf(file)).not.toMatch(/192\.0\.2\.12|nvidia|node\.(key|cert)|\/data/);
    expect(parse(textOf(file))).toMatchObject({
      version: 2,
      disabled_plugins: ['zfs'],
      plugins: {
        [cri]: {
          sandbox_image: 'own.test/pause:3.9',
          containerd: {
            runtimes: { runc: { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } } },
          },
          registry: { mirrors: { 'docker.io': { endpoint: ['https://mirror.test'] } } },
        },
      },
    });
    expect(files(toml(textOf(file)))).toEqual([]);
  });

  test("only a new one takes the reference's data folder", () => {
    expect(settle(layout(), reference, true).root).toBe('/data/containerd');
  });

  test("Debian's plugin folder goes, and so does a registry folder that cannot stand beside the peers' tables", () => {
    const own = `version = 2\n[plugins."${cri}"]\ncni.bin_dir = "/usr/lib/cni"\nregistry.config_path = "/etc/x"\nmax_concurrent_downloads = 9`;
    const { cni, registry, max_concurrent_downloads } = settle(toml(own)).plugins[cri];
    expect([cni.bin_dir, registry.config_path, max_concurrent_downloads]).toEqual([undefined, undefined, 9]);
  });

  const images = 'io.containerd.cri.v1.images';
  const mirror = `[plugins."${images}".registry.mirrors."docker.io"]\nendpoint = ["https://mirror.test"]`;

  test.runIf(canSandbox())('include what the reference imports', async () => {
    const peer = await sandbox();
    await put(peer, { '/etc/containerd/config.toml': 'version = 3', '/etc/containerd/conf.d/site.toml': mirror });
    await standIn(peer, 'containerd', `echo "imports = ['/etc/containerd/conf.d/*.toml', 'absent.toml']"`);
    const { registry } = settle(layout(), (await readLayout(peer)) as any).plugins[images];
    expect(registry.mirrors['docker.io'].endpoint).toEqual(['https://mirror.test']);
  });

  test('take only the registries of an import in another version', () => {
    const old = `version = 2\n[plugins."${cri}"]\ncontainerd.snapshotter = "zfs"\nregistry.mirrors.x.endpoint = ["https://x"]`;
    const peer = layout({ files: { '/etc/containerd/config.toml': 'version = 3', '/old.toml': old } });
    const settings = settle(layout(), { ...peer, containerdImports: ['/old.toml'] } as any);
    expect(settings).toMatchObject({ version: 3, plugins: { [images]: { registry: { mirrors: { x: {} } } } } });
    expect(JSON.stringify(settings)).not.toContain('zfs');
  });

  test('keep an empty config_path, without which containerd 2.2.0 refuses mirrors', () => {
    const peer = toml(`version = 3\n[plugins."${images}".registry]\nconfig_path = ""\n${mirror}`);
    expect(settle(layout(), peer).plugins[images].registry.config_path).toBe('');
  });

  test('follows the layout of containerd 2', () => {
    const { root, plugins } = settle(
      toml(`version = 2\nroot = "/mine"\n[plugins."${cri}"]\nsandbox_image = "old"`),
      toml('version = 3'),
    );
    expect([root, plugins[cri]]).toEqual(['/mine', undefined]);
    expect(plugins['io.containerd.cri.v1.images'].pinned_images.sandbox).toBe('own.test/pause:3.9');
    expect(plugins['io.containerd.cri.v1.runtime'].containerd.runtimes.runc.options.SystemdCgroup).toBe(true);
  });
});

test('registry trust is CAs and mirrors, never a client key or a mention of one', () => {
  const hosts = '[host."https://mirror.test"]\n  client = [\n["a.cert", "a.key"]]\n  ca = "ca.crt"\n';
  const files = {
    '/etc/containerd/certs.d/r/hosts.toml': hosts,
    '/etc/docker/certs.d/r/ca.crt': 'CA',
    '/etc/docker/certs.d/r/r-key.pem': 'x',
  };
  expect(registryTrust(layout({ files })).map(textOf)).toEqual([
    '[host."https://mirror.test"]\n  ca = "ca.crt"\n',
    'CA',
  ]);
});

describe('copied programs', () => {
  const paths = ['/usr/bin/runc', '/usr/bin/containerd', '/usr/bin/docker', '/usr/bin/dockerd'];
  const reference = { layout: layout({ programs: paths }), runtime: { docker: docker(), containerd: containerd() } };
  const copies = (programs, runtime) => programCopies('docker', { layout: layout({ programs }), runtime }, reference);
  const places = (programs, runtime) => copies(programs, runtime).map(({ to }) => to);

  test("go where the reference has them, the daemon last, under a unit of nodejoin's", () => {
    const none = { docker: null, containerd: null };
    expect(places([], none)).toEqual(paths);
    expect(unitFiles('docker', layout(), reference.layout, copies([], none)).map(textOf)).toEqual([
      expect.stringContaining('ExecStart=/usr/bin/dockerd\n'),
    ]);
  });

  test.each(['notify', 'simple'])(
    'have containerd as Type=%s if the reference has, since old ones never notify',
    (type) => {
      const peers = { ...reference.layout, units: { docker: '', containerd: `[Service]\nType=${type}\n` } };
      const host = layout({ programs: ['/usr/bin/containerd'] });
      expect(unitFiles('containerd', host, peers, []).map(textOf)).toEqual([expect.stringContaining(`Type=${type}\n`)]);
    },
  );

  test("go beside a package's, and its unit is pointed there", () => {
    const runtime = { docker: docker({ version: '19.03.8', ownedBy: 'docker-ce' }), containerd: containerd() };
    expect(places(paths, runtime)).toEqual(['/usr/local/bin/docker', '/usr/local/bin/dockerd']);
    const host = layout({
      units: { docker: 'ExecStart=/usr/bin/dockerd -H fd://', containerd: 'ExecStart=/usr/bin/containerd' },
    });
    expect(unitFiles('docker', host, reference.layout, copies(paths, runtime)).map(textOf)).toEqual([
      '[Service]\nExecStart=\nExecStart=/usr/local/bin/dockerd -H fd://\n',
    ]);
  });

  test('replace loose ones in place', () => {
    const runtime = {
      docker: docker({ version: '19.03.8', path: '/opt/bin/dockerd', ownedBy: null }),
      containerd: containerd(),
    };
    expect(places(['/opt/bin/dockerd'], runtime)).toEqual(['/opt/bin/docker', '/opt/bin/dockerd']);
  });
});

test("the reference's proxy is taken only by a host with none", () => {
  const proxied = layout({ units: { docker: 'Environment="HTTPS_PROXY=http://proxy.test"\nEnvironment=OTHER=1' } });
  expect(proxyDropIn('docker', layout(), proxied).map(textOf)).toEqual([
    '[Service]\nEnvironment="HTTPS_PROXY=http://proxy.test"\n',
  ]);
  expect(proxyDropIn('docker', proxied, proxied)).toEqual([]);
});

test.each([
  ['5:19.03.8~3-0~ubuntu-focal', true],
  ['19.03.8-3.el7', true],
  ['19.03.80-1', false],
  ['119.03.8', false],
])('the package version %s is 19.03.8: %s', (build, expected) => {
  expect(new RegExp(versionPattern('19.03.8')).test(build)).toBe(expected);
});

test('a package folder gives that version, its client and whatever they may need', () => {
  const wanted = [
    'docker-ce-20.10.8-3.el7.x86_64.rpm',
    'docker-ce-cli-20.10.8-3.el7.x86_64.rpm',
    'containerd.io-1.4.9-3.1.el7.x86_64.rpm',
  ];
  expect(chooseFiles([...wanted, 'docker-ce-24.0.9-1.el7.x86_64.rpm'], ['docker.io', 'docker-ce'], '20.10.8')).toEqual({
    names: ['docker-ce', 'docker-ce-cli'],
    files: wanted,
  });
  expect(chooseFiles(wanted, ['docker-ce'], '19.03.8').names).toEqual([]);
});
