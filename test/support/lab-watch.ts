// Every state that a Node and its pods go through, as the API server saw it.
import { expect } from 'vitest';
import { spawnOn, waitFor } from '../lab/harness.js';

const version = ({ metadata }) => Number(metadata.resourceVersion);
const isHeld = ({ spec }) => spec.unschedulable || spec.taints?.some(({ key }) => key === 'nodejoin/held');
const isProbe = ({ metadata }) => 'nodejoin/verification' in (metadata.labels ?? {});

function follow(path) {
  const job = spawnOn('bastion', ['kubectl', 'get', '--raw', `${path}&watch=1`]);
  const seen = () => (job.output().match(/^\{.*\n/gm) ?? []).map((line) => JSON.parse(line).object);
  return { seen, stop: () => job.kill() };
}

/** Start it while there is no such Node. */
export function watchNode(name) {
  const nodes = follow(`/api/v1/nodes?fieldSelector=metadata.name=${name}`);
  const pods = follow(`/api/v1/pods?fieldSelector=spec.nodeName=${name}`);
  return {
    stop: () => Promise.all([nodes.stop(), pods.stop()]),
    /** For a Node that is released by now. */
    async expectHeldUntilProved() {
      const open = await waitFor(() => nodes.seen().find((node) => !isHeld(node)), { timeoutMs: 10_000 });
      const before = nodes.seen().findLast((node) => version(node) < version(open));
      const hold = JSON.parse(before?.metadata.annotations?.['nodejoin/hold'] ?? '{}');
      const probes = pods.seen().filter((pod) => isProbe(pod) && pod.status.phase === 'Running');
      expect(
        { uid: before?.metadata.uid, stage: hold.stage, probed: probes.some((pod) => version(pod) < version(open)) },
        `${name} took workloads before it was proved`,
      ).toEqual({ uid: open.metadata.uid, stage: 'joined', probed: true });
    },
  };
}
