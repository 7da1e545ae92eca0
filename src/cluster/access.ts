import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterSnapshot } from '../model/cluster.js';
import { explained, hasCode, invalidInput, messageOf, NodejoinError } from '../model/errors.js';
import type { KubeApi } from '../model/kube-api.js';
import { mustRun, type Shell } from '../model/shell.js';
import { localShell } from '../ssh/local-shell.js';
import { fingerprintsOf } from '../util/certificates.js';
import controlPlaneScript from './control-plane.sh';
import etcdStoppedScript from './etcd-stopped.sh';
import { adminKubeconfig, createKubeApi, requestSeconds } from './kubectl.js';
import { startProxy, type ApiProxy } from './proxy.js';
import { readSnapshot, type OnNodes } from './snapshot.js';

export interface Access {
  controlPlane: Shell;
  api: KubeApi;
  cluster: ClusterSnapshot;
  /** The time on the control plane. */
  now: () => number;
  /** How many requests have gone to the API without a command of their own. */
  proxiedRequests: () => number;
  /** Makes `api` go through another control-plane host, for all who hold it. A kubeconfig is then not used. */
  moveTo: (controlPlane: Shell) => void;
}

// How long a silent control-plane host keeps the next one waiting.
const headStartMs = 3000;

/** Throws the API's failure, under etcd's name if that is stopped: the API itself only times out. */
async function blameEtcd(controlPlane: Shell, error: unknown): Promise<never> {
  if (!hasCode(error, 'api-unreachable', 'api-error')) throw error;
  const stopped = await controlPlane.run(etcdStoppedScript).catch(() => undefined);
  if (stopped?.code !== 0) throw error;
  throw new NodejoinError(`The API does not answer on ${controlPlane.name}, where etcd is not running.`, {
    code: 'etcd-quorum-lost',
    evidence: messageOf(error),
    remedy: 'Bring etcd back first; `journalctl -u etcd` there says why it stopped. Then run the same command again.',
  });
}

function apiThrough(shell: Shell, kubeconfig: string | undefined): { api: KubeApi; proxy: ApiProxy | undefined } {
  const proxy = kubeconfig ? undefined : startProxy(shell, adminKubeconfig, requestSeconds * 1000);
  return { api: createKubeApi(kubeconfig ? localShell() : shell, kubeconfig ?? adminKubeconfig, proxy), proxy };
}

async function accessThrough(controlPlane: Shell, kubeconfig: string | undefined, onNodes?: OnNodes): Promise<Access> {
  const { api, proxy } = apiThrough(controlPlane, kubeconfig);
  const [{ identity, offsetMs }, cluster] = await Promise.all([
    mustRun(controlPlane, "read the cluster's CA", controlPlaneScript).then((identity) => ({
      identity,
      offsetMs: parseInt(identity) * 1000 - Date.now(),
    })),
    // A kubeconfig has yet to show that its Nodes are this cluster's.
    readSnapshot(api, kubeconfig ? undefined : onNodes).catch((error: unknown) => blameEtcd(controlPlane, error)),
  ]);
  if (kubeconfig && !fingerprintsOf(cluster.caCertificate).some((ca) => fingerprintsOf(identity).includes(ca))) {
    throw invalidInput(`${kubeconfig} leads to another cluster: its CA is not the one on ${controlPlane.name}.`, {
      code: 'kubeconfig-mismatch',
      file: kubeconfig,
    });
  }
  return {
    controlPlane,
    api,
    cluster: { ...cluster, caCertificate: cluster.caCertificate || identity },
    now: () => Date.now() + offsetMs,
    proxiedRequests: () => proxy?.requests() ?? 0,
    moveTo: (other) => void Object.assign(api, apiThrough(other, undefined).api),
  };
}

/** Reaches the cluster through the first of its control-plane hosts that answers. */
export async function reachCluster(
  names: string[],
  open: (name: string) => Promise<Shell>,
  kubeconfig: string | undefined,
  onNodes?: OnNodes,
): Promise<Access> {
  let isReached = false;
  let turn: Promise<unknown> = Promise.resolve();
  const attempts = names.map((name) => {
    const started = turn;
    const attempt = started.then(async () => {
      if (isReached) throw new Error('not needed');
      const access = await accessThrough(await open(name), kubeconfig, onNodes);
      isReached = true;
      return access;
    });
    turn = started.then(() =>
      Promise.race([attempt.catch(() => undefined), sleep(headStartMs, undefined, { ref: false })]),
    );
    return attempt;
  });
  try {
    return await Promise.any(attempts);
  } catch (error) {
    const failures = (error as AggregateError).errors.map(explained);
    const [only] = failures;
    if (only && (failures.length === 1 || only.outcome === 'invalid')) throw only;
    throw new NodejoinError('No control-plane host gives access to the cluster.', {
      code: 'control-plane-unreachable',
      evidence: failures.map(({ message }) => message).join('\n'),
      remedy:
        only?.remedy ??
        'List a control-plane host in the KubeKey config, or under cluster.controlPlane in the inventory.',
    });
  }
}
