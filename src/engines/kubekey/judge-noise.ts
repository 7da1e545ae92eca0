import type { ConfigHost } from '../../model/kubekey.js';
import { problemOf, type Problem } from '../../model/problem.js';
import type { KkVersion } from './version.js';

/** sudo's complaint about the host's own name, and nothing else. On a new host the join pins that name before kk runs. */
export const isAboutOwnName = (noise = ''): boolean => /"sudo: unable to resolve host [^"\\]*"/.test(noise);

/** kk takes all that comes back for a command's answer, so one stray line spoils each file and test that it reads. */
export function judgeNoise(
  version: KkVersion,
  { name, roles }: Pick<ConfigHost, 'name' | 'roles'>,
  noise: string | undefined,
): Problem[] {
  if (noise === undefined) return [];
  const holdsCluster = roles.includes('control-plane') || roles.includes('etcd');
  const risk = holdsCluster ? 'can write empty etcd certificates or reset the control plane' : 'may fail';
  return [
    problemOf('kk-login-noisy', {
      severity: holdsCluster ? 'error' : 'warning',
      unwaivable: holdsCluster,
      summary: `The login or sudo on ${name} prints text of its own, so ${version.label} misreads every reply there and ${risk}.`,
      evidence: noise,
      remedy: `Silence it for commands (see the shell's start-up files, such as ~/.bashrc, and sudo's warnings) until "ssh -t ${name} sudo -E true" prints nothing, or use --engine kubeadm.`,
    }),
  ];
}
