// A bare `kubeadm join` against `nodejoin add`, each on a new host-d that needs no fixing.
import { images, kubectl, reset, sh, WORK_DIR, writeFile } from '../lab/harness.js';
import { joinConfiguration } from '../lab/kk/node-files.js';
import { layOut } from '../lab/lib/cluster.js';
import { PROFILES } from '../lab/lib/layout.js';
import { runScript } from '../lab/lib/run.js';
import { timed, timedNodejoin } from './measure.js';

export const clusterName = 'kubernetes.default.svc.cluster.local';

/** Packages, time sync, sysctls, the Kubernetes binaries and the images. Only the bare join is also given a kubelet unit. */
export async function prepareHost({ withKubeletUnit = false } = {}) {
  await reset('host-d');
  await runScript('host-d', 'kk/steps/install-packages.sh');
  await layOut('host-d');
  const held = (await sh('host-c', 'ctr -n k8s.io images ls -q'))
    .split('\n')
    .filter((name) => /^[^@]+\/[^@]+$/.test(name));
  for (const image of [...held, images.busybox])
    await sh('host-d', `ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d ${image}`);
  await sh('host-d', 'chronyc waitsync 100 0 0 0.2');
  await sh('bastion', 'ssh-keyscan -t ed25519 host-d >>~/.ssh/known_hosts');
  if (withKubeletUnit) return;
  await sh(
    'host-d',
    'systemctl disable --now kubelet; rm -r /etc/systemd/system/kubelet.service*; systemctl daemon-reload',
  );
}

export async function bareJoin() {
  await prepareHost({ withKubeletUnit: true });
  const token = (await sh('host-a', 'kubeadm token create --ttl 5m')).trim();
  await writeFile('host-d', '/root/join.yaml', joinConfiguration({ ...PROFILES.current, token }));
  const lookUp = `until timeout 0.5 nslookup -type=a ${clusterName}; do sleep 0.1; done`;
  const result = await timed([
    'sh',
    '-ec',
    `ssh host-d kubeadm join --config /root/join.yaml
    kubectl run first --image=${images.busybox} --restart=Never --overrides='{"spec":{"nodeName":"host-d"}}' --command -- sh -c '${lookUp}; echo resolved'
    timeout 120 sh -c 'until kubectl logs first 2>/dev/null | grep -q resolved; do sleep 0.1; done'`,
  ]);
  await kubectl('delete', 'pod', 'first', '--force');
  await sh('host-a', `kubeadm token delete ${token}`);
  return result;
}

export async function directAdd() {
  await prepareHost();
  return timedNodejoin(['add', 'host-d', '--yes', '--engine', 'kubeadm']);
}

export async function addLessKk() {
  await prepareHost();
  const stopwatch = `#!/bin/bash\nbegan=$EPOCHREALTIME\n${WORK_DIR}/kk "$@"\ncode=$?\n[ "$1" != add ] || echo "$began $EPOCHREALTIME" >/run/kk-time\nexit $code\n`;
  await sh('bastion', '[ -x timed-kk ] || { cat >timed-kk; chmod +x timed-kk; }', { input: stopwatch });
  const result = await timedNodejoin(['add', 'host-d', '--yes', '--kk', './timed-kk']);
  const [began, ended] = (await sh('bastion', 'cat /run/kk-time')).split(' ').map(Number);
  return { ...result, seconds: result.seconds - (ended - began) };
}
