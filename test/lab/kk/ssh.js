// SSH as plain as kk's: one key or password, no agent, no jump host, no check of the host key.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import ssh2 from 'ssh2';

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const noSession = 'failed to get SSH session: EOF';
const noStatus = 'wait: remote command exited without exit status or exit signal';

function privateKey({ privateKey: text, privateKeyPath, password }) {
  const path = privateKeyPath ?? (password ? undefined : '~/.ssh/id_rsa');
  return text ?? (path && readFileSync(path.replace(/^~/, homedir())));
}

/** Gives `sudo(script, ...args)`, which resolves to the output and rejects on failure, and `close()`. */
export async function connect(host) {
  const { address, port = 22, user = 'root', password, timeout = 30 } = host;
  const client = new ssh2.Client();
  try {
    await new Promise((resolve, reject) => {
      client.on('ready', resolve).on('error', reject);
      client.connect({
        host: address,
        port: Number(port),
        username: user,
        password: password?.toString(),
        privateKey: privateKey(host),
        readyTimeout: timeout * 1000,
        keepaliveInterval: 5000,
      });
    });
  } catch (error) {
    throw new Error(
      `failed to connect to ${address}: could not establish connection to ${address}:${port}: ${inGoWords(error, `${address}:${port}`)}`,
      { cause: error },
    );
  }
  client.setNoDelay(true);
  let isClosed = false;
  for (const event of ['end', 'close']) client.on(event, () => (isClosed = true));

  const sudo = (script, ...args) =>
    new Promise((resolve, reject) => {
      const command = `sudo -S -p '' -E /bin/bash -c ${[script, 'kk', ...args].map(quote).join(' ')}`;
      if (isClosed) return reject(new Error(noSession));
      client.exec(command, (error, channel) => {
        if (error) return reject(new Error(noSession, { cause: error }));
        let output = '';
        for (const stream of [channel, channel.stderr]) stream.on('data', (data) => (output += data));
        channel.on('close', (code) => {
          if (code === 0) return resolve(output.trim());
          const summary = script.startsWith('#!') ? '/usr/local/bin/kube-scripts/step.sh' : script;
          const ending = code === undefined ? noStatus : `Process exited with status ${code}`;
          reject(new Error(`Failed to exec command: sudo -E /bin/bash -c "${summary}" \n${output.trim()}: ${ending}`));
        });
        channel.end(password ? `${password}\n` : '');
      });
    });
  return { sudo, close: () => client.end() };
}

function inGoWords(error, target) {
  if (error.level === 'client-authentication') {
    return 'ssh: handshake failed: ssh: unable to authenticate, attempted methods [none publickey], no supported methods remain';
  }
  if (error.code === 'ECONNRESET' || /lost before handshake/.test(error.message)) return 'ssh: handshake failed: EOF';
  const reasons = { ECONNREFUSED: 'connect: connection refused', EHOSTUNREACH: 'connect: no route to host' };
  const reason = error.level === 'client-timeout' ? 'i/o timeout' : reasons[error.code];
  return reason ? `dial tcp ${target}: ${reason}` : error.message;
}
