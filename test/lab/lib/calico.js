// A Calico of the user's own, from the folder that NODEJOIN_LAB_CALICO names. See docs/lab.md.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { LabError, REGISTRY } from './layout.js';
import { writeImages } from './registry.js';
import { must } from './run.js';

/** Each image's folder, and the settings that its file system does not hold. */
const IMAGES = {
  node: {
    Cmd: ['start_runit'],
    Env: ['PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin', 'SVDIR=/etc/service/enabled'],
  },
  cni: { Cmd: ['/opt/cni/bin/install'], WorkingDir: '/opt/cni/bin' },
  'kube-controllers': { Entrypoint: ['/usr/bin/kube-controllers'], User: '999' },
};
const IMAGE_NAME = new RegExp(`(?:^|/)(${Object.keys(IMAGES).join('|')}):([\\w.-]+)$`);

export function calicoFolder() {
  const folder = process.env.NODEJOIN_LAB_CALICO;
  if (!folder) throw new LabError('The lab has no Calico of its own: name a folder with NODEJOIN_LAB_CALICO.');
  const missing = ['calico.yaml', ...Object.keys(IMAGES)].filter((name) => !existsSync(join(folder, name)));
  if (missing.length > 0) throw new LabError(`NODEJOIN_LAB_CALICO names ${folder}, which lacks ${missing.join(', ')}.`);
  return resolve(folder);
}

function readManifest(folder) {
  const objects = parseAllDocuments(readFileSync(join(folder, 'calico.yaml'), 'utf8'))
    .map((document) => document.toJS())
    .filter(Boolean);
  const pods = objects.flatMap(({ spec }) => spec?.template?.spec ?? []);
  const containers = pods.flatMap(({ initContainers = [], containers }) => [...initContainers, ...containers]);
  const other = containers.find(({ image }) => !IMAGE_NAME.test(image));
  if (other) throw new LabError(`The lab has no image for ${other.image}; it takes a manifest without Typha.`);
  return { objects, pods, containers };
}

/** Writes OUT/registry, one more layer of the fabric's disk. */
export async function writeCalicoImages(out, folder) {
  mkdirSync(join(out, 'layers'));
  for (const name of Object.keys(IMAGES)) {
    // BPF objects and modules are the whole machine's, and Felix tidies the former.
    const leftOut = ['--exclude=bpftool', '--exclude=modprobe'];
    await must(['tar', '-C', join(folder, name), ...leftOut, '-cf', join(out, `layers/${name}.tar`), '.']);
  }
  const named = readManifest(folder).containers.map(({ image }) => IMAGE_NAME.exec(image).slice(1));
  writeImages(
    out,
    [...new Map(named)].map(([name, tag]) => ({
      name: `calico/${name}`,
      tags: [tag],
      layers: [name],
      config: IMAGES[name],
    })),
  );
}

/** The user's manifest, with the lab's registry, pod range and encapsulation. */
export function calicoManifest({ calico, cni }) {
  const { objects, pods, containers } = readManifest(calico);
  for (const pod of pods) pod.terminationGracePeriodSeconds = 1;
  for (const container of containers) container.image = `${REGISTRY}/calico/${container.image.replace(/.*\//, '')}`;
  const settings = {
    CALICO_IPV4POOL_CIDR: '10.233.64.0/18',
    CALICO_IPV4POOL_IPIP: 'Never',
    CALICO_IPV4POOL_VXLAN: cni === 'calico-vxlan' ? 'Always' : 'Never',
    FELIX_USAGEREPORTINGENABLED: 'false',
    FELIX_XDPENABLED: 'false',
  };
  const agent = containers.find(({ name }) => name === 'calico-node');
  agent.env = [
    ...agent.env.filter(({ name }) => !(name in settings)),
    ...Object.entries(settings).map(([name, value]) => ({ name, value })),
  ];
  return objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
}
