// A kubelet sets its own labels, taints and provider id only on a Node that it creates, and the hold has created that.
import type { Node } from 'kubernetes-types/core/v1.js';
import { heldTaint } from '../cluster/hold-marks.js';
import { updateNode } from '../cluster/nodes.js';
import { embedded } from '../cluster/objects.js';
import { mergedMarks, type Marks } from '../cluster/operator-marks.js';
import { blocksOf } from '../host/facts/blocks.js';
import processes from '../host/processes.sh';
import { NodejoinError } from '../model/errors.js';
import type { Taint } from '../model/hosts.js';
import type { Session } from '../model/session.js';
import { commaList } from '../util/text.js';
import script from './kubelet-marks.sh';

interface Registration extends Marks {
  providerId: string | undefined;
}

// It keeps workloads off until the cloud's controller has filled the Node in.
const awaitsCloud: Taint = {
  key: 'node.cloudprovider.kubernetes.io/uninitialized',
  value: 'true',
  effect: 'NoSchedule',
};

function taintOf(text: string): Taint {
  const [, key = '', value, effect] = /^([^=:]*)(?:=([^:]*))?:(\w+)$/.exec(text) ?? [];
  return { key, ...(value && { value }), effect: effect as Taint['effect'] };
}

export function parseRegistration(output: string): Registration {
  const blocks = blocksOf(output);
  const settings = embedded<{ registerWithTaints: Taint[]; providerID: string }>(blocks.settings);
  const flag = (name: string): string[] =>
    [...(blocks.arguments ?? '').matchAll(new RegExp(`^--${name}[=\\n](.*)`, 'gm'))].map(([, value = '']) => value);
  const labels = flag('node-labels')
    .flatMap(commaList)
    .map((label) => label.split('='));
  const taints = [
    // The hold's own flag would beat the file's list, so here the two add up.
    ...(settings.registerWithTaints ?? []),
    ...flag('register-with-taints').flatMap(commaList).map(taintOf),
    ...(flag('cloud-provider').at(-1) === 'external' ? [awaitsCloud] : []),
  ];
  return {
    labels: Object.fromEntries(labels.map(([key = '', value = '']) => [key, value])),
    taints: taints.filter(({ key }) => key !== heldTaint.key),
    providerId: flag('provider-id').at(-1) || settings.providerID || undefined,
  };
}

/** What the Node has already, such as the operator's own labels, stays as it is. */
export function withRegistration(node: Node, { providerId, ...own }: Registration): Node {
  const { metadata, spec } = node;
  const { labels, taints } = mergedMarks(own, {
    labels: metadata?.labels ?? {},
    taints: (spec?.taints ?? []) as Taint[],
  });
  return {
    ...node,
    metadata: { ...metadata, labels },
    spec: { ...spec, taints, providerID: spec?.providerID ?? providerId },
  };
}

export async function registerAsKubeletWould(session: Pick<Session, 'shell' | 'api'>, name: string): Promise<void> {
  const { code, stdout, stderr } = await (await session.shell(name)).run(processes + script);
  if (code !== 0) {
    throw new NodejoinError(`The kubelet of ${name} is not running, so its own labels and taints cannot be read.`, {
      code: 'node-not-ready',
      evidence: stderr.trim(),
      remedy: `Read "journalctl -u kubelet" on ${name}, then run the same command again.`,
    });
  }
  const own = parseRegistration(stdout);
  if (own.providerId || own.taints.length + Object.keys(own.labels).length > 0)
    await updateNode(session.api, name, (node) => withRegistration(node, own));
}
