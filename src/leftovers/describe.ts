import type { Leftover } from '../model/leftovers.js';
import { count, listOf } from '../util/text.js';

/** A busy cluster has thousands of chains. The backup has them all. */
const mostNames = 12;

/** One line of the plan. */
export function describeLeftover(leftover: Leftover): string {
  switch (leftover.kind) {
    case 'kubelet':
      return 'the kubelet service and its credentials';
    case 'containers': {
      const names = leftover.names.map((name) => name.replace(/^([0-9a-f]{12})[0-9a-f]{52}$/, '$1'));
      const { runtime, keptVolumes } = leftover;
      const kept =
        keptVolumes.length > 0 ? `; their volumes that hold files stay: ${listOf(keptVolumes, Infinity)}` : '';
      return `${count(names.length, 'pod container')} in ${runtime}: ${listOf(names, mostNames)}${kept}`;
    }
    case 'mount':
      return `mount ${leftover.path}`;
    case 'iptables': {
      const { chains, rules } = leftover;
      const parts = [
        chains.length > 0 ? `${chains.length === 1 ? 'chain' : 'chains'} ${listOf(chains, mostNames)}` : '',
        rules.length > 0 ? `${count(rules.length, 'rule')} of ${leftover.component} in other chains` : '',
      ];
      return `${leftover.command} ${leftover.table}: ${parts.filter(Boolean).join('; ')}`;
    }
    case 'nft-table':
      return `nftables table ${leftover.family} ${leftover.name}`;
    case 'ipset':
      return `ipset ${leftover.name}`;
    case 'virtual-server':
      return `IPVS ${leftover.protocol} service ${leftover.service}`;
    case 'routing-rule':
      return `routing rule ${leftover.text}`;
    case 'route':
      return `route ${leftover.text}`;
    case 'address':
      return `address ${leftover.address} on ${leftover.link}`;
    case 'link':
      return `link ${leftover.name}${leftover.addresses.length > 0 ? ` (${listOf(leftover.addresses, 3)})` : ''}`;
    case 'path':
      return leftover.path;
    case 'admin-kubeconfig':
      return `this cluster's admin credential in ${leftover.path}, with no backup`;
    case 'backed-up-key':
      return `this cluster's credentials in an earlier backup, such as ${leftover.path}`;
  }
}
