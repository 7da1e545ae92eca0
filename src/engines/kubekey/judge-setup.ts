import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import type { Problem } from '../../model/problem.js';
import { judge, type Rules } from '../../rules/rule.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import { atLeast } from '../../util/versions.js';
import type { Kk } from './options.js';
import { isKk } from './version.js';

/** On each of these, kk prints one sentence and exits 0. */
function balancerObjection({ version, config }: Kk): string | undefined {
  const { endpointAddress: address, internalLoadbalancer: balancer } = config.settings;
  const masters = config.groups['control-plane'].length;
  const isKk12 = isKk(version, '1.2', '2.0');
  const internal = isKk(version, '1.2') && balancer === 'haproxy';
  if (version.major < 4 && internal && address) return 'It sets both internalLoadbalancer: haproxy and an address.';
  if (version.major > 2) return undefined;
  if (!isKk12 && masters === 1 && address) return 'It sets an address, though there is one control-plane host.';
  if (masters >= (isKk12 ? 2 : 3) && !address && !internal) {
    return `It sets neither an address nor an internal balancer for ${masters} control-plane hosts.`;
  }
  return undefined;
}

const setupRules: Rules<{ kk: Kk; joiners: Joiner[]; supported: string[] }> = {
  'kk-refuses-config'({ kk }) {
    const objection = balancerObjection(kk);
    if (!objection) return undefined;
    return {
      summary: `${kk.version.label} would object to the config's controlPlaneEndpoint, and exit 0 with nothing joined.`,
      evidence: objection,
      remedy: `Correct controlPlaneEndpoint in ${kk.config.path}, or use the kk that built the cluster.`,
    };
  },

  'kk-precheck'({ kk: { version, config } }) {
    const { etcd } = config.groups;
    if (isKk(version, '2.0', '4.0') || etcd.length % 2 === 1) return undefined;
    return {
      summary: `${version.label} stops at an even number of etcd hosts.`,
      evidence: `${config.path} lists ${etcd.length}${etcd.length > 0 ? `: ${listOf(etcd)}` : ''}.`,
      remedy: 'Use --engine kubeadm, which leaves etcd alone.',
    };
  },

  'kk-download'({ kk: { version, config, options, launch, session }, joiners, supported }) {
    const wanted = `v${(config.settings.kubernetesVersion ?? session.cluster.version).replace(/^v/, '')}`;
    if (version.major === 4 ? !atLeast(wanted, '1.23') : supported.length > 0 && !supported.includes(wanted)) {
      return {
        summary: `${version.label} cannot install Kubernetes ${wanted}.`,
        evidence:
          version.major === 4 ? 'It needs v1.23 or later.' : 'kk version --show-supported-k8s does not list it.',
        remedy: 'Give --kk the kk that built or last upgraded the cluster, or use --engine kubeadm.',
      };
    }
    if (options.artifact) return undefined;
    const cache = join(
      launch.workFolder,
      ...(version.major === 4 ? ['kubekey', 'kube'] : version.major > 1 ? ['kube'] : []),
      wanted,
    );
    const lacking = unique(
      joiners.map(({ facts }) => known(facts.system)?.arch).filter((arch) => arch !== undefined),
    ).filter((arch) => ['kubeadm', 'kubelet', 'kubectl'].some((binary) => !existsSync(join(cache, arch, binary))));
    if (lacking.length === 0) return undefined;
    return {
      severity: 'info',
      summary: `${version.label} will have to download Kubernetes ${wanted} for ${listOf(lacking)}.`,
      evidence: `Its cache in ${launch.workFolder} lacks those binaries.`,
      remedy: 'With no way out to the internet, copy in the cache, pass an offline artifact, or use --engine kubeadm.',
    };
  },

  'kk-join-file'({ kk: { version, launch } }) {
    const file = join(launch.workFolder, 'kubeadm-config.yaml');
    if (!isKk(version, '1.2', '4.0') || !existsSync(file)) return undefined;
    const canJoin = readFileSync(file, 'utf8').includes('JoinConfiguration');
    return {
      severity: canJoin ? 'warning' : 'error',
      summary: `${version.label} will send ${file} to the new hosts in place of its own join settings.`,
      evidence: canJoin ? 'Any token in it may have expired.' : 'It holds no JoinConfiguration.',
    };
  },
};

/** What stands in kk's way on the bastion: in the config, in kk itself and in its work folder. */
export function judgeSetup(kk: Kk, joiners: Joiner[], supported: string[]): Problem[] {
  return judge([setupRules], { kk, joiners, supported }).problems;
}
