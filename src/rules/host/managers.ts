import { profileOf } from '../../cni/profiles.js';
import { known, need } from '../../model/fact.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import { bothSides, type Rules } from '../rule.js';

export const managerRules: Rules = {
  'network-manager'(context) {
    const { host, reference, cluster } = context;
    const links = profileOf(cluster.cni).unmanagedLinks;
    if (!links?.[0] || !need(host.facts.units).NetworkManager?.active) return undefined;
    const { unmanagedDevices } = need(host.facts.managers);
    const stem = `interface-name:${links[0].replace('*', '')}`;
    if (unmanagedDevices.some((entry) => entry === '*' || entry.startsWith(stem))) return undefined;

    const peersRunIt = known(reference.facts.units)?.NetworkManager?.active;
    const peersList = known(reference.facts.managers)?.unmanagedDevices.join(';');
    const devices = unique([...unmanagedDevices, ...links.map((link) => `interface-name:${link}`)]).join(';');
    return {
      summary: `NetworkManager may take over ${cluster.cni.name}'s links and drop their routes.`,
      evidence: bothSides(
        context,
        `unmanaged-devices is "${unmanagedDevices.join(';')}"`,
        peersRunIt ? `"${peersList}"` : 'no NetworkManager',
      ),
      remedy: `Set unmanaged-devices=${devices} in a file in /etc/NetworkManager/conf.d.`,
      action: {
        id: 'unmanage-cni-links',
        summary: `Tell NetworkManager to leave ${listOf(links)} alone`,
        step: { kind: 'script', fix: 'unmanage-links', args: [devices] },
      },
      optIn: true,
    };
  },

  'hosts-file-reset'({ host, reference, cluster: { endpoint } }) {
    const { cloudInitHosts } = need(host.facts.managers);
    if (!cloudInitHosts) return undefined;
    if (!need(reference.facts.hostsFile).some(({ names }) => names.includes(endpoint.host))) return undefined;
    return {
      summary: `cloud-init rewrites /etc/hosts at boot, after which the node could not find ${endpoint.host}.`,
      evidence: `${cloudInitHosts} sets manage_etc_hosts; ${reference.node.name} has that name from its /etc/hosts`,
      action: {
        id: 'keep-hosts-file',
        summary: 'Stop cloud-init from rewriting /etc/hosts',
        step: { kind: 'script', fix: 'keep-hosts-file', args: [] },
      },
      optIn: true,
    };
  },
};
