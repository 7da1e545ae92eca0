import { expect, it } from 'vitest';
import { repointPods } from '../../../src/engines/hosts-file.js';
import { put } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const header = '# Kubernetes-managed hosts file (host network).\n';
const aliases = '# Entries added by HostAliases.\n10.9.9.9\tlb\n';
const fileOf = (pod) => `/var/lib/kubelet/pods/${pod}/etc-hosts`;

it.runIf(canSandbox('awk'))(
  "mends the endpoint in the hosts files that pods took while kk had the host's",
  async () => {
    const host = await sandbox();
    const pods = {
      earlier: `${header}192.0.2.9 lb\n`,
      misled: `${header}127.0.0.1 lb\n::1 lb\n10.0.0.1 other\n${aliases}`,
      lacking: `${header}10.0.0.1 other\n`,
      ordinary: '# Kubernetes-managed hosts file.\n10.233.0.9 web\n',
    };
    await put(host, {
      '/etc/hosts': '192.0.2.11 lb\n',
      '/var/lib/nodejoin/hosts-before-kk': '',
      ...Object.fromEntries(Object.entries(pods).map(([pod, text]) => [fileOf(pod), text])),
    });
    await host.sh(`touch -d -2min ${fileOf('earlier')}; touch -d -1min /var/lib/nodejoin/hosts-before-kk`);
    await repointPods(host, 'lb', 'since-kk-began');
    const mended = `${header}192.0.2.11 lb\n10.0.0.1 other\n`;
    expect(await Promise.all(Object.keys(pods).map((pod) => host.sh(`cat ${fileOf(pod)}`)))).toEqual([
      pods.earlier,
      mended + aliases,
      mended,
      pods.ordinary,
    ]);
  },
);
