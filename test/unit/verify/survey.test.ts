import { expect, test } from 'vitest';
import processes from '../../../src/host/processes.sh';
import survey from '../../../src/verify/pods/survey.sh';
import { canSandbox, sandbox } from '../../support/sandbox.js';

test.runIf(canSandbox('ip'))(
  "the pause image is the host's kubelet's, not that of a cluster in containers",
  async () => {
    const box = await sandbox();
    // Stand-in kubelets: shells that wait, under that name.
    await box.sh(`ln -s /bin/sh /run/bin/kubelet; ip netns add kind
    waits='touch /run/started.$$; sleep 60; :'
    ip netns exec kind kubelet -c "$waits" --pod-infra-container-image=nested/pause:1 >/dev/null 2>&1 &
    kubelet -c "$waits" --pod-infra-container-image own/pause:3.9 >/dev/null 2>&1 &
    until [ "$(echo /run/started.* | wc -w)" = 2 ]; do sleep 0.01; done`);
    const { stdout } = await box.run(processes + survey, { args: ['unknown'] });
    expect(stdout.match(/^image .*/gm)).toEqual(['image own/pause:3.9']);
  },
);
