import { updateNode } from '../cluster/nodes.js';
import type { Joiner } from '../model/engine.js';
import type { Session } from '../model/session.js';
import { mustRun } from '../model/shell.js';

export const criSocketAnnotation = 'kubeadm.alpha.kubernetes.io/cri-socket';

/** What `kubeadm join` does once the kubelet is through, for a host whose earlier run may have ended it before that. */
export async function finishKubeadm(session: Session, { spec, state, reference }: Joiner): Promise<void> {
  if (state !== 'held') return;
  const script = 'cd /etc/kubernetes && if [ -s kubelet.conf ]; then rm -f bootstrap-kubelet.conf; fi';
  await mustRun(await session.shell(spec.name), 'remove the bootstrap kubeconfig', script);
  // `kubeadm upgrade node` stops without it.
  const socket = reference.node.annotations[criSocketAnnotation];
  await updateNode(session.api, spec.name, (node) => {
    const annotations = node.metadata?.annotations ?? {};
    if (!socket || criSocketAnnotation in annotations) return undefined;
    return { ...node, metadata: { ...node.metadata, annotations: { ...annotations, [criSocketAnnotation]: socket } } };
  });
}
