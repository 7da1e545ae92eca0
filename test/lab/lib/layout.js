// What the lab consists of, and where it keeps things. Nothing here touches the machine.
import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const LAB_DIR = resolve(dirname(fileURLToPath(import.meta.url)), '..');
export const CHECKOUT = resolve(LAB_DIR, '../..');
export const CACHE_DIR = process.env.NODEJOIN_LAB_CACHE ?? '/var/cache/nodejoin-lab';
export const STATE_DIR = '/var/lib/nodejoin-lab';
export const STATE_FILE = join(STATE_DIR, 'lab.json');

/** The bastion's folder with kk and its config. */
export const WORK_DIR = '/root/cluster';
export const REGISTRY = 'registry.lab.test';
export const FABRIC_ADDRESS = '192.0.2.1';
export const ARCH = process.arch === 'x64' ? 'amd64' : process.arch;

export const PROFILES = {
  current: {
    kubernetes: '1.31.4',
    runtime: 'containerd',
    layers: ['containerd', 'base'],
    pause: '3.10',
    kubeadmApi: 'v1beta3',
    flannelNamespace: 'kube-flannel',
    kk: '3.1',
  },
  legacy: {
    kubernetes: '1.20.3',
    runtime: 'docker',
    layers: ['docker', 'containerd', 'base'],
    pause: '3.2',
    kubeadmApi: 'v1beta2',
    flannelNamespace: 'kube-system',
    kk: '1.1',
  },
  newest: {
    kubernetes: '1.34.3',
    runtime: 'containerd',
    // The Debian suite whose containerd is laid over the disks' own.
    containerdFrom: 'testing',
    layers: ['containerd', 'base'],
    pause: '3.10',
    kubeadmApi: 'v1beta3',
    flannelNamespace: 'kube-flannel',
    kk: '3.1',
  },
};

export const CNIS = ['flannel', 'calico-vxlan', 'calico-bgp'];

export const CONTROL_PLANE = 'host-a';
export const WORKERS = ['host-b', 'host-c'];
export const NODES = [CONTROL_PLANE, ...WORKERS];
export const SPARES = ['host-d', 'host-e', 'host-f'];
export const FLEET = Array.from({ length: 100 }, (_, index) => `fleet-${index + 1}`);

const LAST_OCTETS = new Map([
  ['fabric', 1],
  ['bastion', 10],
  ...[...NODES, ...SPARES].map((name, index) => [name, 11 + index]),
  ...FLEET.map((name, index) => [name, 101 + index]),
]);
export const HOSTS = [...LAST_OCTETS.keys()];

/** A mistake or a failure that is explained in full by its message. */
export class LabError extends Error {}

export function lastOctet(host) {
  if (LAST_OCTETS.has(host)) return LAST_OCTETS.get(host);
  throw new LabError(`No host "${host}". There are fabric, bastion, host-a to host-f and fleet-N.`);
}

export const addressOf = (host) => `192.0.2.${lastOctet(host)}`;
export const macOf = (host) => `02:00:c0:00:02:${lastOctet(host).toString(16).padStart(2, '0')}`;
export const hostDir = (host) => join(STATE_DIR, 'hosts', host);

/** The record that `up` wrote, or undefined when there is no lab. */
export function readState() {
  try {
    return JSON.parse(readFileSync(STATE_FILE, 'utf8'));
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

/** The file on the bastion that lists the hosts. */
export const configFile = (state) => `${WORK_DIR}/${state.kk === '4' ? 'inventory.yaml' : 'config-sample.yaml'}`;
