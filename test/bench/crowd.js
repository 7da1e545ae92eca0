// Fills the API with synthetic Nodes and pods, of the size that real ones have. The cluster is of no use afterwards.
import { addressOf, kubectl, kubectlJson, sh, waitFor, writeFile } from '../lab/harness.js';

/** Stops all that would act on them, so that only nodejoin's own cost is measured. */
export async function stopControllers() {
  await sh('host-a', 'mv /etc/kubernetes/manifests/kube-{controller-manager,scheduler}.yaml /root/');
  await waitFor(() => sh('host-a', 'pgrep kube-controller >/dev/null || echo gone'), {
    what: 'the controllers to stop',
  });
  await kubectl('-n', 'kube-flannel', 'delete', 'pods', '--all');
}

const post = `const { readFileSync } = require('node:fs');
const { Agent, request } = require('node:https');
const { path, count, nodes, text } = JSON.parse(readFileSync(0, 'utf8'));
const kubeconfig = readFileSync('/root/.kube/config', 'utf8');
const [ca, cert, key] = ['certificate-authority', 'client-certificate', 'client-key'].map((name) =>
  Buffer.from(new RegExp(name + '-data: (.*)').exec(kubeconfig)[1], 'base64'));
const options = { host: '${addressOf('host-a')}', port: 6443, path, method: 'POST', agent: new Agent({ ca, cert, key, keepAlive: true }) };
const create = (number) => new Promise((resolve, reject) =>
  request({ ...options, headers: { 'content-type': 'application/json' } }, (response) =>
    response.statusCode === 201 ? response.resume().on('end', resolve) : reject(new Error(response.statusMessage)),
  ).end(text.replaceAll('#node', number % nodes).replaceAll('#n', number)));
let next = 0;
for (let lane = 0; lane < 16; lane++) (async () => { while (next < count) await create(next++); })();`;

export async function crowd(nodes, pods) {
  await writeFile('bastion', '/run/post.cjs', post);
  const createMany = (path, count, object) =>
    sh('bastion', 'node /run/post.cjs', {
      input: JSON.stringify({ path, count, nodes, text: JSON.stringify(object) }),
    });
  const { metadata, status } = await kubectlJson('get', 'node', 'host-b');
  // A kubelet reports up to 50 images.
  const images = Array.from({ length: 50 }, (_, index) => ({
    names: [`registry.example/team/app-${index}@sha256:${'ab'.repeat(32)}`, `registry.example/team/app-${index}:v1`],
    sizeBytes: 1e8,
  }));
  await createMany('/api/v1/nodes', nodes, {
    metadata: { name: 'crowd-#n', labels: { ...metadata.labels, 'kubernetes.io/hostname': 'crowd-#n' } },
    status: {
      ...status,
      images,
      addresses: [{ type: 'InternalIP', address: '192.0.2.250' }],
      // Another system, so that the host is compared with real nodes, once logins to three of these have been refused.
      nodeInfo: { ...status.nodeInfo, osImage: 'Synthetic', machineID: 'crowd-#n', systemUUID: 'crowd-#n' },
    },
  });
  // Each real node has a route to each of them.
  const networks = Array.from({ length: nodes }, (_, index) => `10.233.${96 + (index >> 6)}.${(index & 63) * 4}`);
  const input = networks.map((network) => `route add ${network}/30 via ${network} dev flannel.1 onlink\n`).join('');
  for (const host of ['host-a', 'host-b', 'host-c']) await sh(host, 'ip -batch -', { input });
  await createMany('/api/v1/namespaces/default/pods', pods, {
    metadata: { name: 'crowd-#n' },
    spec: { nodeName: 'crowd-#node', containers: [{ name: 'app', image: images[0].names[1] }] },
  });
}
