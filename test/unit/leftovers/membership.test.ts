// The real script, against a stand-in API server that asks for a client certificate.
import { describe, expect, it } from 'vitest';
import { membershipSection } from '../../../src/leftovers/facts.js';
import { fingerprintsOf } from '../../../src/util/certificates.js';
import { canSandbox, sandbox } from '../../support/sandbox.js';

const tools = ['curl', 'socat', 'openssl', 'kubectl'];

// The name ends in 0, which is also the byte that follows it in the certificate.
const setUp = `
  mkdir -p /etc/kubernetes; cd /etc/kubernetes
  issue() { name=$1; shift; openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout $name.key -out $name.crt "$@" 2>/dev/null; }
  for ca in ca other; do issue $ca -subj /CN=$ca -addext basicConstraints=CA:true; done
  issue api -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -CA ca.crt -CAkey ca.key
  issue node -subj /O=system:nodes/CN=system:node:node-10 -CA ca.crt -CAkey ca.key
  cat node.crt node.key >current.pem
  cat >/run/api.sh <<'END'
read -r _ path _
while read -r header && [ \${#header} -gt 1 ]; do :; done
if [ "$path" = "/api/v1/nodes/$(cat /run/node)" ]; then status=200; else status=404; fi
printf 'HTTP/1.1 %s X\\r\\nContent-Length: 0\\r\\n\\r\\n' $status
END
  echo node-10 >/run/node
  socat OPENSSL-LISTEN:6443,fork,cert=api.crt,key=api.key,cafile=ca.crt 'EXEC:sh /run/api.sh' >/dev/null 2>&1 &
  for _ in $(seq 100); do grep -q :192B /proc/net/tcp && break; sleep 0.05; done`;

const byPath = 'client-certificate: /etc/kubernetes/current.pem\n    client-key: current.pem';
const embedded = 'client-certificate-data: $(base64 -w0 node.crt)\n    client-key-data: $(base64 -w0 node.key)';

async function joinedHost(user = byPath, ca = 'ca') {
  const host = await sandbox();
  await host.sh(`${setUp}\ncat >kubelet.conf <<END
clusters:
- cluster:
    certificate-authority-data: $(base64 -w0 ${ca}.crt)
    server: https://127.0.0.1:6443
users:
- user:
    ${user}
END`);
  const ask = async (tool) => {
    const shell = host.machine('host-d', { netns: false, without: tools.filter((other) => other !== tool) });
    const { stdout } = await shell.run(membershipSection.script);
    return { stdout, ...membershipSection.parse(stdout) };
  };
  return { host, ask };
}

describe.runIf(canSandbox('curl', 'socat', 'openssl'))('membership', () => {
  it.each(['curl', 'socat', 'openssl'])('tells a member from a deleted Node with only %s', async (tool) => {
    const { host, ask } = await joinedHost();
    expect(await ask(tool)).toMatchObject({
      credentials: { nodeName: 'node-10', server: 'https://127.0.0.1:6443', status: 200 },
      authorities: fingerprintsOf(await host.sh('cat /etc/kubernetes/ca.crt')),
    });
    await host.sh('echo none >/run/node');
    expect((await ask(tool)).credentials.status).toBe(404);
  });

  it.each(['curl', 'socat', 'openssl'])('does not believe a server of another CA with %s', async (tool) => {
    const { ask } = await joinedHost(byPath, 'other');
    expect((await ask(tool)).credentials).toMatchObject({
      status: null,
      failure: expect.stringMatching(/certificate/),
    });
  });

  it('uses an embedded key without printing it or leaving it behind', async () => {
    const { host, ask } = await joinedHost(embedded);
    const { credentials, stdout } = await ask('curl');
    expect(credentials.status).toBe(200);
    expect(stdout).not.toContain((await host.sh('sed -n 3p /etc/kubernetes/node.key')).trim());
    expect(await host.sh('ls -A /dev/shm')).toBe('');
  });

  it('says so when it has no tool to ask with', async () => {
    const { ask } = await joinedHost();
    expect((await ask('none')).credentials).toMatchObject({
      nodeName: 'node-10',
      status: null,
      failure: expect.stringContaining('none of'),
    });
  });

  it('counts a kubelet that lasts, but not one that is about to die for want of settings', async () => {
    const host = await sandbox();
    const isRunning = async () =>
      membershipSection.parse((await host.run(membershipSection.script)).stdout).kubeletRunning;
    await host.sh(`cp /bin/sh /run/bin/kubelet; mkfifo /run/idle
      kubelet -c 'read -r _ </run/idle' --config /run/config.yaml >/dev/null 2>&1 &
      sleep 2.1`);
    expect(await isRunning()).toBe(false);
    await host.sh('touch /run/config.yaml');
    expect(await isRunning()).toBe(true);
  });

  it('finds nothing on a new host, or in an etcd disk that was never used', async () => {
    const host = await sandbox();
    await host.sh('mkdir -p /var/lib/etcd/lost+found');
    expect(membershipSection.parse(await host.sh(membershipSection.script))).toMatchObject({
      kubeletRunning: false,
      credentials: null,
      etcdData: [],
    });
  });
});
