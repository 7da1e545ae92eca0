import type { CniProfile } from './profile.js';

export const unknown: CniProfile = {
  name: 'unknown',
  title: 'the CNI',
  // It may ignore the Nodes' ranges, so nothing is expected of a pod's address.
  read: ({ nodeIpam }) => ({ transports: [], overhead: 0, ...nodeIpam, ipam: 'pool', pools: [] }),
  traces: {},
  podLink: 'cni0',
  obeysForwardPolicy: true,
};
