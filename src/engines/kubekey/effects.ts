import { listOf } from '../../util/text.js';
import type { Kk } from './options.js';
import { isEssential, namesOf, type Scope } from './scope.js';
import { setUpOf } from './set-up.js';
import { etcdVersionOf } from './traits.js';
import { isKk } from './version.js';

/** What kk will do besides joining the new hosts, a sentence each. */
export function effectsOf(kk: Kk, { visited, spared }: Scope): string[] {
  const { version, config, launch, session } = kk;
  const { settings } = config;
  const isKk4 = version.major === 4;
  const hosts = listOf(namesOf(visited));
  const controlPlane = listOf(config.groups['control-plane']);
  const workers = listOf(namesOf(visited.filter((host) => !isEssential(host))));
  const { preparesOs, selectsLegacyIptables, timeServers, timezone } = setUpOf(kk);
  const setup = [
    'host name',
    'sysctls',
    'swap off and out of fstab',
    'firewall off',
    ...(version.major > 1 ? ['SELinux off'] : []),
    ...(selectsLegacyIptables ? ['iptables-legacy'] : []),
  ];
  const missed = [
    'the new names in /etc/hosts',
    ...(settings.customScripts.length > 0 ? ["the config's scripts"] : []),
    ...(config.groups.registry.length > 0 ? ['new certificates of the registry'] : []),
  ];

  return [
    preparesOs
      ? `${version.label} repeats its OS set-up on ${hosts}: ${setup.join(', ')}.`
      : `${version.label} visits ${hosts}, and skips its OS set-up as the config says.`,
    preparesOs &&
      `It rewrites its block in their /etc/hosts; nodejoin then restores the line for ${session.cluster.endpoint.host}.`,
    timeServers &&
      `It rewrites their chrony servers and restarts chrony${timezone ? `, and sets the time zone to ${timezone}` : ''}.`,
    version.major === 1 && "It rewrites root's crontab there, with jobs of its own and no comments.",
    !isKk4 && `It runs kubectl on ${controlPlane} with the ~/.kube/config that it finds there.`,
    isKk(version, '2.3', '4.0') &&
      settings.internalLoadbalancer === 'kube-vip' &&
      `It rewrites kube-vip's manifest on ${controlPlane}; if that changes it, the API's address moves or pauses.`,
    isKk4 && !settings.leavesEtcdAlone && !etcdVersionOf(kk) && "It overwrites etcd's binaries if its own are newer.",
    isKk4 && 'On them and on this bastion, it rewrites /etc/sudoers and empties /tmp/kubekey.',
    version.major === 1 && "It reissues etcd's certificates from the same CA.",
    isKk(version, '1.0', '3.1') &&
      !settings.leavesEtcdAlone &&
      `It rewrites etcd's unit and settings on ${listOf(config.groups.etcd)}, with no restart.`,
    !isKk4 &&
      workers &&
      settings.internalLoadbalancer === 'haproxy' &&
      `It rewrites the haproxy manifest on ${workers}.`,
    !isKk4 &&
      settings.internalLoadbalancer === 'haproxy' &&
      'Any kubelet or kube-proxy that does not use 127.0.0.1 for the API yet is pointed there and restarted.',
    settings.customScripts.length > 0 && `It runs the config's scripts on them: ${settings.customScripts.join(', ')}.`,
    spared.length > 0 && `It is kept away from ${listOf(namesOf(spared), 8)}, which will not get ${listOf(missed)}.`,
    launch.zoneEvidence && `It gets KKZONE=cn, inferred from ${launch.zoneEvidence}.`,
  ].filter((effect): effect is string => Boolean(effect));
}
