// For tests that run host scripts in a sandbox.
import { networkSection } from '../../src/host/facts/network.js';
import { leftoversSection, membershipSection } from '../../src/leftovers/facts.js';
import type { Shell } from '../../src/model/shell.js';

export async function put(host: Shell, files: Record<string, string>) {
  await host.run('while [ $# -gt 0 ]; do mkdir -p "${1%/*}"; printf %s "$2" >"$1"; shift 2; done', {
    args: Object.entries(files).flat(),
  });
}

export async function standIn(host: Shell, name: string, body: string) {
  await host.run('printf "#!/bin/sh\\n%s\\n" "$2" >"/run/bin/$1"; chmod +x "/run/bin/$1"', { args: [name, body] });
}

/** Shell text that leaves an idle process of that name. */
export function idle(name: string) {
  return `cp /bin/sh /run/bin/${name}; mkfifo /run/${name}.idle; ${name} -c 'read -r _ </run/${name}.idle' >/dev/null 2>&1 &`;
}

export async function leftoverFacts(host: Shell) {
  const read = async (section) => section.parse((await host.run(section.script)).stdout);
  return {
    membership: await read(membershipSection),
    leftovers: await read(leftoversSection),
    network: await read(networkSection),
  };
}

/** Starts a script, and closes its output once /run/reached exists, as sshd does when the connection goes. */
export function cutOff(host: Shell): Shell {
  const outputClosedLater = `{ sh -c "$CUT" sh "$@" 2>&1 | { until [ -e /run/reached ]; do sleep 0.05; done; exec <&-; : >/run/cut; }; } >/dev/null 2>&1 &
    until [ -e /run/cut ]; do sleep 0.05; done`;
  return {
    name: host.name,
    async run(script, options = {}) {
      await host.run(outputClosedLater, { ...options, env: { ...options.env, CUT: script } });
      throw new Error('The connection was lost.');
    },
  };
}

/** Shell text for the moment at which `cutOff` strikes. */
export const atTheCut = ': >/run/reached; until [ -e /run/cut ]; do sleep 0.05; done';
