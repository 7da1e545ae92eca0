import type { Entries } from './entry.js';

export const reachability = {
  'api-unreachable': {
    severity: 'error',
    ownFault: 'unless-shared',
    when: 'error; warning if only some API servers',
    meaning: "The host cannot connect to the API's endpoint",
    remedy: 'Mend the route, the filter or `controlPlaneEndpoint`.',
    afterJoin: {
      meaning: "Pods reach other Services, but not the API's; or Calico's plugin cannot reach the API",
      remedy: 'Open the way to the API servers.',
    },
  },
  'cni-server-unreachable': {
    severity: 'error',
    when: 'error; warning if only some of them',
    meaning: "The host cannot connect to Calico's Typha or to OVN's database",
    remedy: 'Allow the TCP port that the finding names.',
  },
  'kubelet-port-blocked': {
    severity: 'error',
    meaning: "The control plane cannot reach the kubelet's port on the host",
    remedy: 'Allow TCP 10250.',
    afterJoin: {
      meaning: 'The control plane cannot reach the kubelet',
      remedy: 'Open that port.',
    },
  },
  'overlay-blocked': {
    severity: 'error',
    ownFault: 'either-end',
    when: 'error; warning for TCP in one direction',
    meaning: 'VXLAN, Geneve, WireGuard, IPIP or BGP is dropped between the host and a node',
    remedy: 'Allow the protocol and port that the finding names, both ways.',
    afterJoin: {
      meaning:
        "Pods reach none on other nodes, or a BGP session with a sound peer is down, and no host's rule explains it",
      remedy: 'Open the protocol, port and direction that it names.',
    },
  },
} satisfies Entries;
