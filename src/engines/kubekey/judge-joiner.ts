import type { Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import { problemOf, type Problem } from '../../model/problem.js';
import { listOf } from '../../util/text.js';
import { atLeast, sameVersion } from '../../util/versions.js';
import { workerEntry } from './entry.js';
import type { Inspection } from './inspect.js';
import type { Kk } from './options.js';
import { setUpOf } from './set-up.js';
import { traitsOf } from './traits.js';

const kk4Distributions = ['ubuntu', 'debian', 'centos', 'kylin', 'rocky'];

/** The operator's entry gets no password from a prompt, a variable or a file, so a plain kk may be locked out later. */
export function judgeEntry({ config }: Kk, joiner: Joiner): Problem[] {
  const { name, login } = joiner.spec;
  const entry = {
    ...workerEntry(joiner, config, { forOperator: true }),
    ...config.hosts.find((host) => host.name === name),
  };
  const lacksPassword = login.password !== undefined && !entry.password;
  const lacksKey = !entry.privateKey && !entry.privateKeyPath;
  const lostSecret = lacksPassword || (login.privateKey !== undefined && !entry.password);
  if (!(lostSecret && lacksKey) && !(lacksPassword && login.user !== 'root')) return [];
  return [
    problemOf('entry-without-login', {
      summary: `${name}'s entry in ${config.path} will lack the secret that this run logs in or runs sudo with.`,
      evidence: "A secret from a prompt, a variable or a file goes only into kk's private copy.",
      remedy: `Keep ${name} in nodejoin's inventory. Before running kk by hand, give the entry a login.`,
    }),
  ];
}

export function judgeHostname(kk: Kk, { spec: { name }, facts }: Joiner): Problem[] {
  // A host whose name is not known is blocked for that.
  const hostname = known(facts.system)?.hostname;
  if (setUpOf(kk, name).renames || !hostname || hostname.toLowerCase() === name) return [];
  const setting = kk.version.major === 4 ? 'native.set_hostname is false' : 'system.skipConfigureOS is true';
  return [
    problemOf('kk-keeps-hostname', {
      summary: `${kk.version.label} would join ${name} as ${hostname}, a Node that nothing holds.`,
      evidence: `${setting}, and the host calls itself ${hostname}.`,
      remedy: `Add it under the name ${hostname}, or rename it to ${name} first, or use --engine kubeadm.`,
    }),
  ];
}

/** kk 4's own pre-check, and what it will replace. */
export function judgeForKk4(kk: Kk, { spec, facts }: Joiner, found: Inspection): Problem[] {
  const { version } = kk;
  const { kubeletUnit } = found;
  const problems = judgeReplacement(kk, { spec, facts }, found);
  const system = known(facts.system);
  const objections = [
    system && !kk4Distributions.includes(system.osId) && `It does not know the distribution ${system.osId}.`,
    system && !atLeast(system.kernel, '4.9.17') && `It wants kernel 4.9.17 or later, not ${system.kernel}.`,
  ].filter(Boolean);
  if (objections.length > 0) {
    problems.push(
      problemOf('kk-precheck', {
        severity: 'warning',
        summary: `${version.label} will refuse ${spec.name}, unless its settings relax cluster_require.`,
        evidence: objections.join(' '),
        remedy: "Relax cluster_require in kk's settings, or use --engine kubeadm.",
      }),
    );
  }
  const filled = found.disks.filter(({ isBlank }) => !isBlank).map(({ device }) => device);
  if (filled.length > 0) {
    problems.push(
      problemOf('kk-formats-disk', {
        summary: `${version.label} may erase ${listOf(filled)} on ${spec.name}, which is not blank.`,
        evidence:
          'kubernetes.storage_disks names it, and it has a file system or volume that is not mounted as that says.',
      }),
    );
  }
  // The join moves a unit under /etc aside; a package's is not ours to move.
  if (kubeletUnit && !kubeletUnit.startsWith('/etc/systemd/system/')) {
    problems.push(
      problemOf('kk-precheck', {
        summary: `${version.label} joins only a host that has no kubelet unit.`,
        evidence: `${spec.name} has ${kubeletUnit}.`,
        remedy: 'Remove the package that owns it, or use --engine kubeadm.',
      }),
    );
  }
  return problems;
}

/** kk 4 compares the text that a runtime prints, so it also replaces a distribution's build of the right version. */
function judgeReplacement(
  kk: Kk,
  { spec: { name: host }, facts }: Pick<Joiner, 'spec' | 'facts'>,
  { banners }: Inspection,
): Problem[] {
  const { name, version } = traitsOf(kk).installsRuntime ?? {};
  const banner = name && banners[name];
  if (!name || !banner || !version || !sameVersion(banner, version)) return [];
  if (banner.includes(name === 'docker' ? `version ${version},` : ` v${version} `)) return [];
  const inUse = known(facts.runtime)?.[name]?.operatorData ?? [`what cannot be listed`];
  return [
    problemOf('kk-replaces-runtime', {
      severity: inUse.length > 0 ? 'error' : 'warning',
      summary: `${kk.version.label} will install its own ${name} ${version} on ${host}, overwrite the settings and restart it.`,
      evidence: `It does not take "${banner}" for that version.${inUse.length > 0 ? ` ${name} holds ${listOf(inUse, 5)}.` : ''}`,
      remedy: `Put any settings that ${host} needs under cri in kk's settings, or use --engine kubeadm.`,
    }),
  ];
}
