import { profileOf } from '../../cni/profiles.js';
import type { Severity } from '../../findings/entry.js';
import { known, need } from '../../model/fact.js';
import type { SysctlFacts } from '../../model/facts.js';
import type { Action, HostContext } from '../../model/plan.js';
import type { ProblemDetails } from '../../model/problem.js';
import { familyOf } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import { atLeast } from '../../util/versions.js';
import { bothSides, type Rules } from '../rule.js';

function setSysctl(id: string, keys: string[], value: string, module?: string): Action {
  return {
    id,
    summary: `${module ? `Load ${module} and set` : 'Set'} ${listOf(keys)} to ${value}, now and at boot`,
    step: { kind: 'script', fix: 'sysctl', args: [module ?? '-', ...keys.map((key) => `${key}=${value}`)] },
  };
}

function described(sysctl: SysctlFacts | undefined, key: string): string | undefined {
  if (!sysctl) return undefined;
  const atBoot = sysctl.atBoot[key] ? `${sysctl.atBoot[key]} at boot (${sysctl.bootFiles[key]})` : 'not set at boot';
  return `${key} is ${sysctl.live[key] ?? 'absent'}, and ${atBoot}`;
}

/** For a switch that has to be 1 now and after a reboot. */
function switchedOff(context: HostContext, key: string, what: string): Omit<ProblemDetails, 'remedy'> | undefined {
  const { live, atBoot, bootFiles } = need(context.host.facts.sysctl);
  const { preparesOs, label } = context.engine;
  const off = live[key] !== '1';
  const reset = atBoot[key] === '0';
  if (!off && !reset && (preparesOs || atBoot[key])) return undefined;

  // kk writes /etc/sysctl.conf and no other file, and only for IPv4.
  const corrected = preparesOs && !key.includes('ipv6') && (!reset || bootFiles[key] === '/etc/sysctl.conf');
  const severity: Severity = corrected || (!off && !reset) ? 'info' : off ? 'error' : 'warning';
  return {
    severity,
    summary: `${what} ${off ? 'is off' : 'will be off after a reboot'}${corrected ? `; ${label} turns it on too` : ''}.`,
    evidence: bothSides(
      context,
      described(known(context.host.facts.sysctl), key) ?? '',
      known(context.reference.facts.sysctl)?.live[key],
    ),
  };
}

export const settingRules: Rules = {
  'swap-on'({ host, cluster, engine }) {
    if (!cluster.kubelet.failSwapOn) return undefined;
    const { active, fstab, units } = need(host.facts.swap);
    const atBoot = [...fstab, ...units];
    if (active.length + atBoot.length === 0) return undefined;
    const corrected = engine.preparesOs && units.length === 0;
    const state = active.length > 0 ? 'is on' : 'comes back at boot';
    return {
      severity: corrected ? 'info' : 'error',
      summary: `Swap ${state}, and the kubelet does not start with it${corrected ? `; ${engine.label} turns it off too` : ''}.`,
      evidence: `Active: ${listOf(active) || 'none'}; at boot: ${listOf(atBoot) || 'none'}; the cluster has failSwapOn`,
      action: {
        id: 'disable-swap',
        summary: 'Turn swap off, now and at boot',
        step: { kind: 'script', fix: 'swap-off', args: units },
      },
    };
  },

  'forwarding-off'(context) {
    const dualStack = context.cluster.podCidrs.some((cidr) => familyOf(cidr) === 6);
    const keys = ['net.ipv4.ip_forward', ...(dualStack ? ['net.ipv6.conf.all.forwarding'] : [])];
    const findings = keys.flatMap((key) => switchedOff(context, key, 'IP forwarding') ?? []);
    const finding = findings.find(({ severity }) => severity === 'error') ?? findings[0];
    return (
      finding && {
        ...finding,
        remedy: `Set ${listOf(keys)} to 1, live and in every sysctl file that names it.`,
        action: setSysctl('enable-forwarding', keys, '1'),
      }
    );
  },

  'br-netfilter-off'(context) {
    const { cni, version } = context.cluster;
    // Up to 1.29 kubeadm insists on it, whatever the CNI.
    if (profileOf(cni).bridged === false && atLeast(version, '1.30')) return undefined;
    const key = 'net.bridge.bridge-nf-call-iptables';
    const finding = switchedOff(context, key, 'Filtering of bridged traffic');
    if (!finding) return undefined;
    const absent = need(context.host.facts.sysctl).live[key] === undefined;
    if (absent && known(context.host.facts.kernel)?.modules?.includes('br_netfilter') === false) {
      const remedy = "Install this kernel's modules, or boot the kernel whose modules are installed.";
      return { ...finding, severity: 'error', summary: 'The kernel has no br_netfilter module.', remedy };
    }
    return {
      ...finding,
      remedy: `Load br_netfilter and set ${key} to 1, both at boot too.`,
      action: setSysctl('enable-br-netfilter', [key, 'net.bridge.bridge-nf-call-ip6tables'], '1', 'br_netfilter'),
    };
  },

  'rp-filter'(context) {
    const key = 'net.ipv4.conf.all.rp_filter';
    const { cni } = context.cluster;
    const mode = need(context.host.facts.sysctl).live[key];
    const peers = known(context.reference.facts.sysctl)?.live[key];
    if (mode === undefined || mode === peers) return undefined;
    const severity = profileOf(cni).rpFilter?.(mode, cni.version) ?? 'info';
    const refused = severity === 'error';
    if (!refused && (mode === '0' || peers === undefined)) return undefined;

    const wanted = peers ?? '1';
    return {
      severity,
      summary: refused
        ? `${profileOf(cni).title} ${cni.version} does not start with loose reverse-path filtering.`
        : `Reverse-path filtering is ${mode === '1' ? 'strict' : 'loose'} here, unlike on the peers, and may drop what they let through.`,
      evidence: bothSides(context, `${key} is ${mode}`, peers),
      remedy: `Set ${key} to ${wanted}.`,
      action: setSysctl('set-rp-filter', [key], wanted),
      // It guards against spoofing, so it is not loosened on a mere chance.
      optIn: severity === 'info',
    };
  },

  'selinux-enforcing'(context) {
    if (need(context.host.facts.system).selinux !== 'enforcing') return undefined;
    const peers = need(context.reference.facts.system).selinux;
    const { disablesSelinux, label } = context.engine;
    if (peers === 'enforcing' && !disablesSelinux) return undefined;
    return {
      severity: disablesSelinux ? 'info' : 'warning',
      summary: `SELinux is enforcing${disablesSelinux ? `; ${label} turns it off` : ', which can deny pods their host paths'}.`,
      evidence: bothSides(context, 'enforcing', peers),
      remedy: disablesSelinux
        ? 'Nothing to do.'
        : 'Set it as on the peers, in /etc/selinux/config and with setenforce.',
    };
  },
};
