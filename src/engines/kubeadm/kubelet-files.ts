import { basename } from 'node:path/posix';
import type { Joiner } from '../../model/engine.js';
import type { HostSpec } from '../../model/hosts.js';
import type { Outgoing } from '../../transfer/files.js';
import { copyOf } from '../../transfer/text-files.js';
import type { Blueprint } from './blueprint.js';

/** Kubelet flags that say which machine it is, or what that one machine is for. */
export const personalFlags = [
  'provider-id',
  'node-labels',
  'register-with-taints',
  'tls-cert-file',
  'tls-private-key-file',
];

export function nodeIpOf({ internalAddress, internalAddressV6 }: HostSpec): string {
  return internalAddressV6 ? `${internalAddress},${internalAddressV6}` : internalAddress;
}

/** A reference node's unit or flag, with this host in that node's place. */
export function personalised(text: string, { spec, reference }: Joiner): string {
  const flag = (name: string): RegExp =>
    new RegExp(`--(?:${name})(?:=| +)(?:\\\\?"[^\\s"]+"|'[^\\s']+'|[^\\s"']+)`, 'g');
  return text
    .replace(/[\da-f]*[.:][\da-f.:]+/gi, (word) => {
      const own = reference.node.addresses.find(
        (address) => word === address || (word.startsWith(`${address}:`) && address.includes('.')),
      );
      const replacement = own?.includes(':') ? spec.internalAddressV6 : spec.internalAddress;
      return own ? (replacement ?? '::') + word.slice(own.length) : word;
    })
    .replace(flag('node-ip'), () => `--node-ip=${nodeIpOf(spec)}`)
    .replace(flag('hostname-override'), () => `--hostname-override=${spec.name}`)
    .replace(flag(personalFlags.join('|')), '');
}

/** Units go under /etc, wherever the reference's package keeps them. */
export function kubeletFiles(blueprint: Blueprint, joiner: Joiner): Outgoing[] {
  return blueprint.files.map((file) => {
    const path = file.path.replace(/^.*\/systemd\/system(\.control)?\//, '/etc/systemd/system/');
    const text = personalised(file.text, joiner).replace(/^(ExecStart=)\S*\/kubelet\b/gm, '$1/usr/local/bin/kubelet');
    return {
      ...copyOf(blueprint.node, file, { path, text }),
      ifPresent: basename(path) === 'crictl.yaml' ? 'keep' : 'edit',
    };
  });
}

/** What the reference's unit and drop-ins, of which the last counts, set KUBELET_CONFIG_ARGS to. */
export function configArgumentsIn({ files }: Blueprint): string | undefined {
  const units = files.filter(({ path }) => path.includes('/kubelet.service'));
  return units.flatMap(({ text }) => [...text.matchAll(/^Environment="KUBELET_CONFIG_ARGS=([^"]*)"/gm)]).at(-1)?.[1];
}

export function haproxyFiles(blueprint: Blueprint): Outgoing[] {
  return blueprint.haproxy.map((file) => copyOf(blueprint.node, file));
}
