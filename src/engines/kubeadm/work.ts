import type { HostWork, Joiner } from '../../model/engine.js';
import type { Session } from '../../model/session.js';
import { hostChanges } from '../../plan/host-changes.js';
import { holdItem } from '../kubelet-hold.js';
import type { Blueprint } from './blueprint.js';
import { lacksRuntime, runtimeStepFor } from './runtime.js';
import { firewallsToStop, selinuxToSet } from './system.js';

/** All that the join does to a new host. */
export function workOn(session: Session, joiner: Joiner, { node, haproxy }: Blueprint): HostWork {
  const step = runtimeStepFor(joiner, session.cluster, session.playbook.pin);
  const runtime = step && lacksRuntime(joiner) ? step : undefined;
  return {
    parameters: { like: node, kubernetes: joiner.reference.node.kubeletVersion, runtime, haproxy: haproxy.length > 0 },
    changes: hostChanges(joiner, {
      renames: true,
      firewalls: firewallsToStop(joiner),
      relaxesSelinux: selinuxToSet(joiner) !== undefined,
    }),
    items: [
      `Kubernetes ${joiner.reference.node.kubeletVersion}, the CNI plugins, modules, sysctls and registry CAs of ${node}`,
      runtime && `${runtime.name} ${runtime.version}, with the settings of ${node}`,
      "the cluster's names in /etc/hosts",
      haproxy.length > 0 && 'a local haproxy, once it has joined through a control-plane host',
      holdItem,
    ].filter((item) => typeof item === 'string'),
  };
}
