// What is done on a new host just before and after kk.
import firewallLibrary from '../../host/stop-firewall.sh';
import { turnWaitMs, wholeChange } from '../../host/whole-change.js';
import { removeAdminKubeconfigs } from '../../leftovers/credentials.js';
import type { Joiner } from '../../model/engine.js';
import { known } from '../../model/fact.js';
import { mustRun } from '../../model/shell.js';
import { runFix } from '../../rules/fixes/run.js';
import { prepareEndpoint } from '../kubeadm/endpoint.js';
import { holdKubelet } from '../kubelet-hold.js';
import stopFirewalls from '../stop-firewalls.sh';
import type { Kk } from './options.js';
import retireUnitScript from './retire-unit.sh';
import { copiesAdminKubeconfig, setUpOf } from './set-up.js';

const timeoutMs = turnWaitMs + 120_000;

export async function readyForKk(kk: Kk, joiner: Joiner): Promise<void> {
  const [{ session, version }, { spec, facts }, { preparesOs }] = [kk, joiner, setUpOf(kk)];
  const shell = await session.shell(spec.name);
  await runFix(shell, session.run, 'keep the settings that kk changes', { fix: 'keep-settings', args: [] });
  if (version.major === 4)
    await mustRun(shell, 'move the old kubelet unit', wholeChange(retireUnitScript), { timeoutMs });
  // kk would stop firewalld under a running Docker, and leave that without its rules.
  if (preparesOs && known(facts.units)?.firewalld?.active && known(facts.runtime)?.docker?.running)
    await mustRun(shell, 'stop firewalld', wholeChange(firewallLibrary + stopFirewalls), {
      env: { FIREWALLS: 'firewalld' },
      timeoutMs,
    });
  // kk makes its folders, and writes the API's name, only as part of the set-up.
  if (!preparesOs) {
    await mustRun(shell, "make kk's folders", 'mkdir -p /etc/kubernetes/manifests /etc/cni/net.d /opt/cni/bin');
    await prepareEndpoint(session, shell, joiner);
  }
  await holdKubelet(shell);
}

export async function removeAdminCopy(kk: Kk, { spec }: Joiner): Promise<void> {
  if (!copiesAdminKubeconfig(kk)) return;
  const { session } = kk;
  await removeAdminKubeconfigs(await session.shell(spec.name), session.cluster.caCertificate, spec.login.user);
}
