import { positive, sharedPools } from '../pools.js';
import type { CniProfile } from '../profile.js';

export const profile: CniProfile = {
  name: 'weave',
  title: 'Weave',
  daemonSet: /^weave-net$/,
  read: ({ env }) => ({
    transports: [
      { kind: 'weave', protocol: 'tcp', port: 6783 },
      { kind: 'vxlan', protocol: 'udp', port: 6784 },
    ],
    overhead: 50,
    mtu: positive(env('WEAVE_MTU')) ?? 1376,
    ...sharedPools([env('IPALLOC_RANGE') ?? '10.32.0.0/12']),
  }),
  traces: {
    config: { file: '10-weave.conflist', otherFiles: '10-weave\\.conf', plugin: 'weave-net' },
    networks: ['weave'],
    paths: ['/var/lib/weave', '/etc/weave.env'],
    links: 'weave|vxlan-6784|vethwe.*',
    daemons: ['weaver', 'weave'],
    ipsets: 'weave-.*',
    chains: 'WEAVE(-.*)?',
  },
  podLink: 'weave',
  bridged: true,
  unmanagedLinks: ['weave', 'vethwe*'],
  bringsPlugins: true,
  // It names its peers after these ids.
  needsUniqueMachineId: true,
};
