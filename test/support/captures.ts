// Facts and a cluster made from the output of a real Calico, through the product's own readers.
import { readFileSync } from 'node:fs';
import { readSnapshot } from '../../src/cluster/snapshot.js';
import { firewallSection, listenersSection, networkSection } from '../../src/host/facts/network.js';
import { clusterSnapshot } from './facts.js';

export type Mode = 'bgp' | 'vxlan';

export const captured = (file: string) => readFileSync(new URL(`../captures/calico/${file}`, import.meta.url), 'utf8');

export const capturedFirewall = (file: string) =>
  firewallSection.parse(`@@ backend\nlegacy\n@@ rules legacy 4 iptables\n${captured(file)}`);

export const capturedListeners = (mode: Mode) => listenersSection.parse(captured(`${mode}/ss.txt`));

export const capturedRoutes = (mode: Mode) =>
  networkSection.parse(`@@ routes4\n${captured(`${mode}/ip-route.txt`)}`).routes;

/** The pool is the real one. The DaemonSet, and whatever is in `lists`, are synthetic. */
export async function calicoCni(mode: Mode, lists = {}) {
  const containers = [{ image: 'calico/node:v3.27.4' }];
  const all = {
    '/apis/apps/v1/daemonsets': [
      { metadata: { name: 'calico-node' }, spec: { selector: {}, template: { spec: { containers } } } },
    ],
    '/api/v1/namespaces/kube-system/configmaps': [
      {
        metadata: { name: 'kubeadm-config' },
        data: { ClusterConfiguration: `kubernetesVersion: ${clusterSnapshot().version}` },
      },
    ],
    ippools: JSON.parse(captured(`${mode}/ippools.json`)).items,
    ...lists,
  };
  const list = async (path) => all[path] ?? all[path.replace(/\?.*/, '').split('/').at(-1)] ?? [];
  return (await readSnapshot({ list, get: async () => undefined } as any)).cni;
}
