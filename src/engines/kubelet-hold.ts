// The kubelet's own half of the hold: if the placeholder Node is deleted, the Node that the kubelet makes is tainted.
import { heldTaint } from '../cluster/hold-marks.js';
import { mustRun, type Shell } from '../model/shell.js';
import script from './kubelet-hold.sh';

export const holdDropIn = '/etc/systemd/system/kubelet.service.d/99-nodejoin-hold.conf';

/** For the plan. */
export const holdItem = 'until release, a drop-in that makes the kubelet register held';

/** `configArguments` is what the kubelet's unit sets KUBELET_CONFIG_ARGS to. kubeadm and every kk give it this value. */
export async function holdKubelet(
  shell: Shell,
  configArguments = '--config=/var/lib/kubelet/config.yaml',
): Promise<void> {
  const flag = `--register-with-taints=${heldTaint.key}=:${heldTaint.effect}`;
  await mustRun(shell, 'make the kubelet register held', script, { args: ['hold', `${configArguments} ${flag}`] });
}

/** The running kubelet needs no restart: it registers once, as it starts. */
export async function freeKubelet(shell: Shell): Promise<void> {
  await mustRun(shell, "take the hold out of the kubelet's unit", script, { args: ['free'] });
}
