import type { Endpoints } from 'kubernetes-types/core/v1.js';
import type { CniServer } from '../model/cluster.js';
import { known, type Fact } from '../model/fact.js';

/** For a profile's `kinds`: the Endpoints of a Service, in whichever namespace it is. */
export const endpointsNamed = (service: string): string => `/api/v1/endpoints?fieldSelector=metadata.name%3D${service}`;

/** The ready servers behind those Endpoints; none where the cluster does without them. */
export function serversOf(endpoints: Fact<Endpoints[]>, server: Pick<CniServer, 'title' | 'roams'>): CniServer[] {
  return (known(endpoints) ?? [])
    .flatMap(({ subsets = [] }) => subsets)
    .flatMap(({ addresses = [], ports: [first] = [] }) =>
      first && addresses.length > 0 ? { ...server, port: first.port, addresses: addresses.map(({ ip }) => ip) } : [],
    );
}
