import type { ClusterContext, HostContext } from '../model/plan.js';
import type { Assessment } from '../model/problem.js';
import { configDrift } from './cluster/config-drift.js';
import { controlPlaneRules } from './cluster/control-plane.js';
import { nodeRules } from './cluster/nodes.js';
import { capacityRules } from './host/capacity.js';
import { firewallRules } from './host/firewall.js';
import { identityRules } from './host/identity.js';
import { imagePull } from './host/images.js';
import { hostInUse } from './host/in-use.js';
import { kernelRules } from './host/kernel.js';
import { linkRules } from './host/links.js';
import { managerRules } from './host/managers.js';
import { missingPackages } from './host/packages.js';
import { portInUse } from './host/ports.js';
import { proxyEnv } from './host/proxy.js';
import { resolverRules } from './host/resolver.js';
import { runtimeRules } from './host/runtime.js';
import { settingRules } from './host/settings.js';
import { timeRules } from './host/time.js';
import { judge } from './rule.js';

// Fixes run in this order: packages bring chrony, and the runtime's pulls need the right time and the proxy.
export const hostRules = [
  hostInUse,
  identityRules,
  resolverRules,
  missingPackages,
  timeRules,
  settingRules,
  proxyEnv,
  runtimeRules,
  imagePull,
  kernelRules,
  capacityRules,
  portInUse,
  linkRules,
  firewallRules,
  managerRules,
];

export const clusterRules = [controlPlaneRules, configDrift, nodeRules];

/** Judges a host that is to be joined, as it will be once the engine has run. */
export function judgeHost(context: HostContext): Assessment {
  return judge(hostRules, context);
}

export function judgeCluster(context: ClusterContext): Assessment {
  return judge(clusterRules, context);
}
