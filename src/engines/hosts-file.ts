import { mustRun, type Shell } from '../model/shell.js';
import script from './hosts-file.sh';
import repointScript from './repoint-pods.sh';

// latin1 maps bytes to characters one to one, so comments in any encoding survive.
const encoding = 'latin1';

/** /etc/hosts, and the note of how it was before a run of kk that has not been tidied up after. */
export async function readHosts(shell: Shell): Promise<{ text: string; note: string | undefined }> {
  const [text = '', note] = (await mustRun(shell, 'read /etc/hosts', script, { args: ['read'] }))
    .split('\n')
    .map((line) => Buffer.from(line, 'base64').toString(encoding));
  return { text, note: note || undefined };
}

export async function writeHosts(shell: Shell, text: string): Promise<void> {
  const stdin = Buffer.from(text, encoding);
  await mustRun(shell, 'write /etc/hosts', script, { args: ['write', String(stdin.length)], stdin });
}

/** Brings host-network pods' copies of /etc/hosts up to date for that name: all, or those made while kk had the file. */
export async function repointPods(shell: Shell, name: string, which: 'all' | 'since-kk-began'): Promise<void> {
  const args = [name, ...(which === 'all' ? [] : ['/var/lib/nodejoin/hosts-before-kk'])];
  await mustRun(shell, "update the pods' hosts files", repointScript, { args });
}
