import type { StorageDisk } from '../../model/kubekey.js';
import type { Kk } from './options.js';
import { isKk } from './version.js';

/** What this kk, with this config and these arguments, does to the system of each host that it visits. */
export interface SetUp {
  /** Swap, sysctls, the firewall and SELinux. */
  preparesOs: boolean;
  selectsLegacyIptables: boolean;
  renames: boolean;
  /** It formats each of these that is not mounted as the entry says. */
  disks: StorageDisk[];
  /** These replace chrony's servers. Undefined where kk leaves those alone. */
  timeServers: string[] | undefined;
  timezone: string | undefined;
}

/** The last value that kk 4's `--set` gives a setting. */
export function overrideOf(args: string[], setting: string): string | undefined {
  const pairs = args.flatMap((arg) => arg.replace(/^--set=/, '').split(','));
  return pairs.findLast((pair) => pair.startsWith(`${setting}=`))?.slice(setting.length + 1);
}

export function setUpOf({ version, config: { settings, hosts }, options }: Kk, name?: string): SetUp {
  const { ntpServers, timezone } = settings;
  if (version.major < 4) {
    const preparesOs = !(isKk(version, '3.0.7') && settings.skipsOsSetUp);
    const setsTime = preparesOs && version.major > 1 && (ntpServers.length > 0 || Boolean(timezone));
    return {
      preparesOs,
      selectsLegacyIptables: preparesOs,
      renames: preparesOs,
      disks: [],
      timeServers: setsTime ? ntpServers : undefined,
      timezone: setsTime ? timezone : undefined,
    };
  }
  const isOn = (setting: string, written = true): boolean =>
    (overrideOf(options.args, setting) ?? String(written)) !== 'false';
  const own = hosts.find((host) => host.name === name) ?? settings;
  const servers = ntpServers.length > 0 ? ntpServers : ['cn.pool.ntp.org'];
  return {
    preparesOs: true,
    selectsLegacyIptables: !isKk(version, '4.0.1'),
    disks: (isKk(version, '4.0.6') && own.storageDisks) || [],
    renames: isOn('native.set_hostname', own.setsHostname),
    timeServers: isOn('native.ntp.enabled', settings.setsTimeServers) ? servers : undefined,
    timezone: (overrideOf(options.args, 'native.timezone') ?? timezone ?? 'Asia/Shanghai') || undefined,
  };
}

/** It copies the admin kubeconfig to each worker that it joins. */
export function copiesAdminKubeconfig({ version }: Kk): boolean {
  return !isKk(version, '3.0.8');
}
