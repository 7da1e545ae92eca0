// Synthetic clusters. Names and keys follow KubeKey's Calico, Cilium, flannel and nodelocaldns templates (v1.1.1,
// v3.1.12), Cilium's cilium-configmap.yaml, and flannel's pkg/backend and Documentation/backends.md.
import { describe, expect, it } from 'vitest';
import { readSnapshot } from '../../../src/cluster/snapshot.js';
import { NodejoinError } from '../../../src/model/errors.js';

const configMap = (name, data) => ({ metadata: { name }, data });
const node = (name, podCIDRs) => ({
  metadata: { name },
  spec: { podCIDRs },
  status: { nodeInfo: { kubeletVersion: 'v1.20.4' } },
});
const daemonSet = (name, container = {}, more = {}) => ({
  metadata: { name, namespace: 'kube-system' },
  spec: {
    selector: { matchLabels: { 'k8s-app': name } },
    template: { spec: { containers: [{ image: `registry.example:5000/${name}:v3.16.3`, ...container }] } },
  },
  ...more,
});
const calicoPath = '/apis/crd.projectcalico.org/v1';

function cluster({ daemonSets = [], configMaps = [], lists = {}, podSubnet = '10.233.64.0/18' }) {
  const all = {
    '/api/v1/nodes': [node('a', ['10.233.64.0/24']), node('b', ['10.233.65.0/24'])],
    '/apis/apps/v1/daemonsets': daemonSets,
    '/api/v1/namespaces/kube-system/configmaps': [
      configMap('kubeadm-config', {
        ClusterConfiguration: `kubernetesVersion: v1.20.4\ncontrolPlaneEndpoint: lb.example:8443\nnetworking: {podSubnet: "${podSubnet}", serviceSubnet: 10.233.0.0/18}`,
      }),
      configMap('kubelet-config-1.19', { kubelet: 'cgroupDriver: cgroupfs' }),
      configMap('kubelet-config-1.20', {
        kubelet: 'cgroupDriver: systemd\nclusterDNS: [169.254.25.10]\nclusterDomain: corp.internal',
      }),
      ...configMaps,
    ],
    '/api/v1/namespaces/kube-system/services': [
      { metadata: { name: 'dns-metrics' }, spec: { clusterIP: 'None', ports: [{ port: 53 }] } },
      {
        metadata: { name: 'coredns' },
        spec: { clusterIP: '10.233.0.3', ports: [{ port: 53 }], selector: { app: 'dns' } },
      },
    ],
    ...lists,
  };
  const asked = [];
  const list = async (path, selectors) => {
    asked.push({ path, ...selectors });
    if (all[path] instanceof Error) throw all[path];
    return all[path] ?? [];
  };
  return readSnapshot({ list, get: async () => undefined }).then((snapshot) => ({ ...snapshot, asked }));
}

const calico = (pool, lists = {}, backend = 'bird') =>
  cluster({
    daemonSets: [
      daemonSet('calico-node', {
        env: [
          {
            name: 'CALICO_NETWORKING_BACKEND',
            valueFrom: { configMapKeyRef: { name: 'calico-config', key: 'calico_backend' } },
          },
        ],
      }),
      daemonSet('kube-proxy'),
      daemonSet('nodelocaldns', { args: ['-localip', '169.254.25.10'] }),
      daemonSet('log-shipper'),
    ],
    configMaps: [
      configMap('calico-config', { calico_backend: backend, veth_mtu: '1440' }),
      configMap('kube-proxy', { 'config.conf': 'mode: ipvs' }),
    ],
    lists: {
      [`${calicoPath}/ippools`]: [{ spec: { cidr: '10.233.64.0/18', blockSize: 24, ...pool } }],
      [`${calicoPath}/ipamblocks`]: ['70', '90', '96'].map((third) => ({ spec: { cidr: `10.233.${third}.0/24` } })),
      ...lists,
    },
  });

describe('a cluster snapshot', () => {
  it("reads KubeKey's default: Calico over IPIP, IPVS and nodelocaldns", async () => {
    const snapshot = await calico({ ipipMode: 'Always', vxlanMode: 'Never' });
    expect(snapshot).toMatchObject({
      version: 'v1.20.4',
      endpoint: { host: 'lb.example', port: 8443 },
      domain: 'corp.internal',
      kubelet: { cgroupDriver: 'systemd' },
      proxyMode: 'ipvs',
      dns: { service: { name: 'coredns', addresses: ['10.233.0.3'] }, nodeLocal: '169.254.25.10' },
      cni: { name: 'calico', version: '3.16.3', ipam: 'pool', mtu: 1440, overhead: 20, freeBlocks: { value: 61 } },
    });
    expect(snapshot.cni.transports).toMatchObject([
      { kind: 'ipip', acrossSubnetsOnly: false },
      { kind: 'bgp', port: 179 },
    ]);
    expect(snapshot.daemonSets.map(({ role }) => role)).toEqual(['cni', 'proxy', 'dns-cache']);
  });

  it.each([
    ['https://127.0.0.1:6443', true],
    ['https://lb.example:8443', undefined],
  ])('knows whether kube-proxy at %s needs a balancer on each node', async (server, expected) => {
    const kubeconfig = JSON.stringify({ clusters: [{ cluster: { server } }] });
    const snapshot = await cluster({ configMaps: [configMap('kube-proxy', { 'kubeconfig.conf': kubeconfig })] });
    expect(snapshot.proxyUsesLoopback).toBe(expected);
  });

  it('lists no pods but those behind the DNS Service', async () => {
    expect((await calico({})).asked.filter(({ path }) => path.endsWith('/pods'))).toEqual([
      { path: '/api/v1/namespaces/kube-system/pods', labelSelector: 'app=dns' },
    ]);
  });

  it('reads Calico with plain BGP, with route reflectors, and with VXLAN across subnets', async () => {
    expect((await calico({ ipipMode: 'Never' })).cni).toMatchObject({ transports: [{ kind: 'bgp' }], overhead: 0 });
    const noMesh = {
      [`${calicoPath}/bgpconfigurations`]: [{ metadata: { name: 'default' }, spec: { nodeToNodeMeshEnabled: false } }],
    };
    expect((await calico({}, noMesh)).cni.transports).toEqual([]);
    expect((await calico({ vxlanMode: 'CrossSubnet' }, {}, 'vxlan')).cni.transports).toMatchObject([
      { port: 4789, acrossSubnetsOnly: true },
    ]);
  });

  it("does not take Calico's unreadable blocks for free ones", async () => {
    expect(
      (await calico({}, { [`${calicoPath}/ipamblocks`]: new NodejoinError('Forbidden', { code: 'api-forbidden' }) }))
        .cni.freeBlocks,
    ).toHaveProperty('unknown');
  });

  it('reads Cilium with Geneve, its own pool and no kube-proxy', async () => {
    const snapshot = await cluster({
      daemonSets: [daemonSet('cilium'), daemonSet('kube-proxy', {}, { status: { desiredNumberScheduled: 0 } })],
      configMaps: [
        configMap('cilium-config', {
          'routing-mode': 'tunnel',
          'tunnel-protocol': 'geneve',
          ipam: 'cluster-pool',
          'cluster-pool-ipv4-cidr': '10.0.0.0/22',
          'cluster-pool-ipv4-mask-size': '24',
        }),
      ],
      lists: { '/apis/cilium.io/v2/ciliumnodes': [{ spec: { ipam: { podCIDRs: ['10.0.1.0/24'] } } }] },
    });
    expect(snapshot.proxyMode).toBeUndefined();
    expect(snapshot.cni).toMatchObject({
      name: 'cilium',
      transports: [{ kind: 'geneve', port: 6081 }],
      ipam: 'pool',
      freeBlocks: { value: 3 },
    });
  });

  it('counts the scarcer family on dual stack, and finds flannel in its own namespace', async () => {
    const snapshot = await cluster({
      podSubnet: '10.233.64.0/18,fd00:10::/62',
      daemonSets: [
        {
          ...daemonSet('kube-flannel-ds', { args: ['--iface=eth1'] }),
          metadata: { name: 'kube-flannel-ds', namespace: 'kube-flannel' },
        },
      ],
      lists: {
        '/api/v1/nodes': [node('a', ['10.233.64.0/24', 'fd00:10::/64'])],
        '/api/v1/namespaces/kube-flannel/configmaps': [
          configMap('kube-flannel-cfg', { 'net-conf.json': '{"Backend": {"Type": "vxlan", "Port": 4790}}' }),
        ],
      },
    });
    expect(snapshot.cni).toMatchObject({
      transports: [{ port: 4790 }],
      addressDetection: 'interface=eth1',
      ipam: 'node',
      freeBlocks: { value: 3 },
    });
  });

  it("adds the port of Calico's and Cilium's WireGuard", async () => {
    const felix = [{ metadata: { name: 'default' }, spec: { wireguardEnabled: true } }];
    expect((await calico({}, { [`${calicoPath}/felixconfigurations`]: felix })).cni.transports).toMatchObject([
      { kind: 'wireguard', port: 51820 },
      { kind: 'bgp' },
    ]);
    const { cni } = await cluster({
      daemonSets: [daemonSet('cilium')],
      configMaps: [configMap('cilium-config', { 'routing-mode': 'native', 'enable-wireguard': 'true' })],
    });
    expect(cni.transports).toEqual([{ kind: 'wireguard', protocol: 'udp', port: 51871 }]);
  });

  it.each([
    [{ Backend: { Type: 'vxlan', DirectRouting: true } }, { port: 8472, acrossSubnetsOnly: true }],
    [{ backend: { type: 'ipip', directRouting: true } }, { kind: 'ipip', acrossSubnetsOnly: true }],
  ])("reads flannel's direct routing, whatever the case of its keys: %j", async (settings, transport) => {
    const { cni } = await cluster({
      daemonSets: [daemonSet('kube-flannel-ds')],
      configMaps: [configMap('kube-flannel-cfg', { 'net-conf.json': JSON.stringify(settings) })],
    });
    expect(cni.transports).toMatchObject([transport]);
  });

  it('derives storage clients from volumes, and asks none for a CSI driver that brings its own', async () => {
    const lists = {
      '/api/v1/persistentvolumes': [{ spec: { nfs: {} } }],
      '/apis/storage.k8s.io/v1/storageclasses': [
        { provisioner: 'driver.longhorn.io' },
        { provisioner: 'rbd.csi.ceph.com' },
      ],
    };
    expect(await cluster({ lists })).toMatchObject({ storage: ['nfs', 'iscsi'], cni: { name: 'unknown' } });
  });
});

it("does not take Calico's defaults for settings whose read failed", async () => {
  const lists = {
    '/apis/crd.projectcalico.org/v1/bgpconfigurations': new NodejoinError('timed out', { code: 'api-unreachable' }),
  };
  await expect(calico({}, lists)).rejects.toThrow('timed out');
});
