import { familyOf, hostPort } from '../../util/ip.js';
import { listOf } from '../../util/text.js';
import type { ProbeId } from '../ids.js';
import { type Observation, notApplicable, observed } from '../observation.js';
import type { Sandbox } from '../pods/site.js';
import { connect } from '../wire/sockets.js';
import { withinReach, podProbes } from './scene.js';

async function connectAll(id: ProbeId, sandbox: Sandbox, addresses: string[], port: number): Promise<Observation> {
  const attempts = await Promise.all(
    withinReach(sandbox, addresses).map(async (address) => {
      const { ending, note } = await connect(sandbox.from, address, port);
      return { subject: hostPort(address, port), family: familyOf(address), ending, note };
    }),
  );
  return observed(id, attempts, `connected to ${listOf(attempts.map(({ subject }) => subject))}`);
}

export const serviceProbes = podProbes<'service-'>({
  // A Service with pods behind it; the API's has hosts.
  'service-ip': {
    async run(sandbox, { cluster }, id) {
      const { service } = cluster.dns;
      if (!service) return notApplicable(id, 'the cluster has no DNS Service');
      return connectAll(id, sandbox, service.addresses, 53);
    },
  },
  'service-api': {
    whenPeersFail: 'shared',
    run: (sandbox, { api }, id) => connectAll(id, sandbox, api.addresses, api.port),
  },
});
