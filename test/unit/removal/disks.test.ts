import { expect, it } from 'vitest';
import filled from '../../../src/removal/filled.sh';
import { standIn } from '../../support/host-scripts.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

it.runIf(canSandbox('ip'))('does not take a folder for empty because the search ran out of time', async () => {
  const host = await sandbox();
  await host.sh('mkdir /var/data');
  const search = async () => (await host.run(filled, { args: ['/var/data', '/var/absent'] })).stdout;
  expect(await search()).toBe('');
  await standIn(host, 'timeout', 'case $* in */var/data*) exit 124 ;; *) exit 1 ;; esac');
  expect(await search()).toBe('/var/data\n');
});
