// For lab tests of the direct engine and of the runtime fix.
import { kubectl, nodejoin, profile, sh } from '../lab/harness.js';
import { expectCode } from './lab-cluster.js';

export const runtime = profile === 'legacy' ? 'docker' : 'containerd';

export const addDirectly = (...args) => nodejoin('add', '--yes', '--json', '--engine', 'kubeadm', ...args);

export const expectOk = (result) => expectCode(result, 0);

/** Every file and link under /etc, with its mode, owner and content. */
export const etcOf = (host) =>
  sh(host, `find /etc -printf '%p %m %U %l\\n' | sort; find /etc -type f -exec sha256sum {} + | sort`);

export const joinTokens = () =>
  kubectl('-n', 'kube-system', 'get', 'secrets', '-l', 'nodejoin/join-token', '-o', 'name');

/** The version of the daemon that runs, not of the files on disk. */
export async function runningVersion(host) {
  const ask =
    runtime === 'docker'
      ? `docker info --format '{{.ServerVersion}}'`
      : `ctr version | awk '/Version/ { v = $2 } END { print v }'`;
  return (await sh(host, ask)).trim();
}
