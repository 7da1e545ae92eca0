import { rootCertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { check } from '../../../src/engines/kubeadm/check.js';
import { candidate, clusterSnapshot, peer } from '../../support/facts.js';

test.each(['system', 'runtime', 'sysctl', 'hostsFile'])(
  'a reference whose %s is unknown is not copied',
  async (fact) => {
    const joiner = { ...candidate('host-d'), reference: peer('host-b', { [fact]: { unknown: 'timed out' } }) };
    const session = { cluster: clusterSnapshot({ caCertificate: rootCertificates[0] }) };
    const { hosts } = await check(session as any, {} as any, [joiner]);
    expect(hosts.get('host-d').problems).toMatchObject([{ id: 'reference-incomplete', evidence: 'timed out' }]);
  },
);
