import { updateNode } from '../../cluster/nodes.js';
import type { Engine, Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import { workerLabel } from '../../model/kubekey.js';
import type { EngineTraits } from '../../model/plan.js';
import type { Problem } from '../../model/report.js';
import type { Session } from '../../model/session.js';
import { groupBy } from '../../util/collections.js';
import { mapBounded } from '../../util/concurrency.js';
import { check } from './check.js';
import { settleEndpoint } from './endpoint.js';
import { join, removeTokens } from './join.js';
import { createReferences, type References } from './references.js';
import { firewallsOff } from './system.js';

/** No host has a reference yet, so the control plane speaks for the peers' firewall and SELinux. */
async function traitsOf(session: Session): Promise<EngineTraits> {
  const { cluster, playbook } = session;
  const facts = await session.facts(playbook.reference ?? session.controlPlane.name, { only: ['units', 'system'] });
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
    copiesImages: true,
  };
}

async function labelAsWorker({ api, config }: Session, { spec, reference }: Joiner): Promise<void> {
  if (!config && !(workerLabel in reference.node.labels)) return;
  await updateNode(api, spec.name, (node) => {
    const labels = node.metadata?.labels ?? {};
    return workerLabel in labels
      ? undefined
      : { ...node, metadata: { ...node.metadata, labels: { ...labels, [workerLabel]: '' } } };
  });
}

async function finishOne(session: Session, references: References, joiner: Joiner): Promise<Problem[]> {
  const [shell, blueprint] = await Promise.all([
    session.shell(joiner.spec.name),
    references.blueprint(joiner.reference),
  ]);
  const [problems] = await Promise.all([
    settleEndpoint(session, shell, joiner, blueprint),
    labelAsWorker(session, joiner),
  ]);
  return problems;
}

/** Joins hosts with `kubeadm join`, after giving each what its reference node has. */
export async function createKubeadmEngine(session: Session): Promise<Engine> {
  const references = createReferences(session);
  let tokensRemoved = false;
  return {
    name: 'kubeadm',
    traits: await traitsOf(session),
    check: (hosts) => check(session, references, hosts),
    join(hosts, progress) {
      tokensRemoved = true;
      return join(session, references, hosts, progress);
    },
    async finish(hosts) {
      const problems = await mapBounded(hosts, (joiner) => finishOne(session, references, joiner));
      return [...problems.flat(), ...(tokensRemoved ? [] : await removeTokens(session))];
    },
  };
}
