import { errnoOf, messageOf, NodejoinError } from '../model/errors.js';
import type { Target } from './target.js';

function causeOf(target: Target, error: unknown): [cause: string, remedy: string] {
  const { address, port } = target.login;
  // A jump host and ssh2 have only words. Where there is a code, the words hold the host's name and could mislead.
  const text = errnoOf(error) ?? messageOf(error);
  if (/ECONNREFUSED|refused/i.test(text)) {
    return [
      'the connection was refused',
      `Start sshd on it, or give the port that it listens on (--port) if not ${port}.`,
    ];
  }
  if (/ENOTFOUND|EAI_|not known|name resolution|resolve/i.test(text)) {
    return [
      `the name ${address} is unknown`,
      'Give its IP address with --address, or add it to the inventory, ~/.ssh/config or DNS.',
    ];
  }
  if (/EHOSTUNREACH|ENETUNREACH|no route|unreachable/i.test(text)) {
    return ['there is no route to it', `Check that it is switched on, and that ${address} is its address.`];
  }
  if (/ETIMEDOUT|timed out/i.test(text)) {
    return [
      `the connection timed out`,
      `Check that it is switched on, and that no firewall or security group drops TCP port ${port}.`,
    ];
  }
  if (target.jump && /prohibited|open fail/i.test(text)) {
    return ['the jump host would not forward the connection', 'Allow it there (AllowTcpForwarding, PermitOpen).'];
  }
  if (/no matching/i.test(text)) {
    return [
      'its sshd shares no algorithm with nodejoin',
      'Enable a current key exchange, cipher and host key in its sshd.',
    ];
  }
  return [
    'the connection ended before the login',
    `Check that port ${port} is sshd's, and see its log: MaxStartups, hosts.deny or fail2ban may be turning this machine away.`,
  ];
}

export function unreachable(target: Target, error: unknown): NodejoinError {
  const [cause, remedy] = causeOf(target, error);
  const through = target.jump ? ` through ${target.jump.label}` : '';
  return new NodejoinError(`Could not reach ${target.label}${through} over SSH: ${cause}.`, {
    code: 'ssh-unreachable',
    evidence: messageOf(error) || errnoOf(error),
    remedy,
    cause: error,
  });
}
