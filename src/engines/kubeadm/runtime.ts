import type { ClusterSnapshot } from '../../model/cluster.js';
import type { Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import type { RuntimeStep } from '../../model/plan.js';
import type { Playbook } from '../../model/settings.js';

/** The runtime that this host gets if it has none. Undefined where the reference runs one that nodejoin cannot install. */
export function runtimeStepFor(
  { reference }: Joiner,
  cluster: ClusterSnapshot,
  pin: Playbook['pin'] = {},
): RuntimeStep | undefined {
  const { name, version } = reference.node.runtime;
  if (name !== 'docker' && name !== 'containerd') return undefined;
  const install = known(reference.facts.runtime)?.[name];
  const driver = pin.cgroupDriver ?? install?.cgroupDriver ?? cluster.kubelet.cgroupDriver;
  return {
    kind: 'runtime',
    name,
    version: pin.runtimeVersion ?? install?.version ?? version,
    cgroupDriver: driver === 'systemd' ? 'systemd' : 'cgroupfs',
    settingsOf: reference.node.name,
  };
}

export function lacksRuntime({ facts, reference }: Joiner): boolean {
  const { name } = reference.node.runtime;
  return (name === 'docker' || name === 'containerd') && known(facts.runtime)?.[name] === null;
}
