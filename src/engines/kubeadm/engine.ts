import { labelAsWorker } from '../../cluster/nodes.js';
import type { Engine, Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import { workerLabel } from '../../model/kubekey.js';
import type { EngineTraits, Peer } from '../../model/plan.js';
import type { Problem } from '../../model/problem.js';
import type { Session } from '../../model/session.js';
import { groupBy } from '../../util/collections.js';
import { finishKubeadm } from '../finish-kubeadm.js';
import { check } from './check.js';
import { settleEndpoint } from './endpoint.js';
import { join } from './join.js';
import { createReferences, type References } from './references.js';
import { firewallsOff, isSharedSysctl } from './system.js';
import { workOn } from './work.js';

/** No host has a reference yet, so the likeliest one speaks for the peers' firewall and SELinux. */
function traitsOf({ cluster, playbook }: Session, { facts }: Peer): EngineTraits {
  const runtimes = groupBy(
    cluster.nodes.filter(({ ready }) => ready),
    ({ runtime }) => `${runtime.name} ${runtime.version}`,
  );
  const { name, version } = [...runtimes.values()].sort((a, b) => b.length - a.length)[0]?.[0]?.runtime ?? {};
  return {
    label: 'the kubeadm engine',
    stopsFirewall: firewallsOff(facts).length === 2,
    disablesSelinux: (known(facts.system)?.selinux ?? 'enforcing') !== 'enforcing',
    installsRuntime:
      name === 'docker' || name === 'containerd'
        ? { name, version: playbook.pin.runtimeVersion ?? version }
        : undefined,
    replacesRuntime: false,
    adaptsCgroupDriver: true,
    setsSysctls: isSharedSysctl,
    copiesKubeletFiles: true,
    copiesImages: true,
  };
}

async function finish(session: Session, references: References, joiner: Joiner): Promise<Problem[]> {
  const [shell, blueprint] = await Promise.all([
    session.shell(joiner.spec.name),
    references.blueprint(joiner.reference),
  ]);
  const [problems] = await Promise.all([
    settleEndpoint(session, shell, joiner, blueprint),
    finishKubeadm(session, joiner),
    (joiner.spec.roles?.includes('worker') ?? true) &&
      (session.config || workerLabel in joiner.reference.node.labels) &&
      labelAsWorker(session.api, joiner.spec.name),
  ]);
  return problems;
}

/** Joins hosts with `kubeadm join`, after giving each what its reference node has. */
export function createKubeadmEngine(session: Session, likeliestReference: Peer): Engine {
  const references = createReferences(session);
  return {
    name: 'kubeadm',
    traits: traitsOf(session, likeliestReference),
    worksAfterRegistration: false,
    workOn: async (joiner) => workOn(session, joiner, await references.blueprint(joiner.reference)),
    check: (hosts) => check(session, references, hosts),
    readAhead: (hosts) => void Promise.allSettled(hosts.map(({ reference }) => references.programs(reference))),
    join: (hosts, progress) => join(session, references, hosts, progress),
    finish: (host) => finish(session, references, host),
  };
}
