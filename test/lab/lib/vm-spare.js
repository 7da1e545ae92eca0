// A virtual machine in a spare's place on the lab's switch.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { buildMachineWith } from './build.js';
import { PROFILES, REGISTRY, STATE_DIR } from './layout.js';
import { initPid, powerOff } from './power.js';
import { kubectlJson, must, onHost, sh } from './run.js';
import { runningState } from './state.js';
import { boot } from './vm.js';

// Copying these over SSH would take an emulated processor ten minutes.
const GATHER = `
  for image; do ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d "$image" >/dev/null; done
  systemctl stop containerd
  mkdir /for-vm; cd /for-vm
  install -D -t usr/local/bin /opt/lab/kit/bin/{kubeadm,kubelet,kubectl}
  install -D -t opt/cni/bin /opt/lab/kit/cni/*
  cp -a --parents /var/lib/containerd /etc/containerd /etc/resolv.conf .
  install -D -m 644 <(echo 'server time.lab.test iburst'; echo 'makestep 1 3') etc/chrony/chrony.conf
  install -D -m 644 ~/.ssh/authorized_keys root/.ssh/authorized_keys2`;

/** Switches the spare off, and returns when a machine with its name, a node's programs and its images takes a login. */
export async function replaceWithMachine(host) {
  const state = runningState();
  const { items } = await kubectlJson('get', 'daemonsets', '--all-namespaces');
  const images = items.flatMap(({ spec }) => spec.template.spec.containers.map(({ image }) => image));
  await sh(host, GATHER, { args: [...images, `${REGISTRY}/kubesphere/pause:${PROFILES[state.profile].pause}`] });

  const folder = mkdtempSync(join(STATE_DIR, 'vm-'));
  const files = join(folder, 'files');
  mkdirSync(files);
  const pack = onHost(host, ['tar', '-C', '/for-vm', '-c', '.']);
  await must(['bash', '-ec', 'set -o pipefail; "$@" | tar -C "$0" --numeric-owner -x', files, ...pack]);
  await powerOff(state, host);
  await buildMachineWith(files, folder);

  const inside = ['nsenter', `--net=/proc/${initPid('fabric')}/ns/net`];
  await must([...inside, 'sh', '-ec', 'ip tuntap add "$0" mode tap; ip link set "$0" master switch up', host]);
  const machine = await boot(host, folder, folder, `tap,ifname=${host},script=no,downscript=no`, inside);
  await machine.awaitBoot();
  return machine;
}
