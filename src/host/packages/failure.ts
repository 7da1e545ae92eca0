import type { FindingId } from '../../findings/catalogue.js';
import { NodejoinError } from '../../model/errors.js';
import { unique } from '../../util/collections.js';
import { linesOf, listOf } from '../../util/text.js';

const lockHeld =
  /earlier run of nodejoin is still|Could not get lock|Unable to lock directory|holding the yum lock|Existing lock|already locked|can't create transaction lock|Failed to obtain the transaction lock/;
const deadRepository =
  /Failed to fetch|Could not resolve|Temporary failure resolving|does not have a Release file|no longer has a Release file|valid baseurl|Could not retrieve mirrorlist|Failed to download metadata|Errors during downloading metadata|\[Errno 1[24]\]|No more mirrors|Cannot retrieve (repository|metalink)|no enabled repo/i;
const unknownName =
  /Unable to locate package|has no installation candidate|No package \S+ available|No match for argument/;

/** The line in which a package manager says that another one is at work. */
export function lockLine(output: string): string | undefined {
  return linesOf(output).find((line) => lockHeld.test(line));
}

/** Names the cause of a failed install from what apt, dnf or yum printed. */
export function installFailure(host: string, packages: string[], output: string): NodejoinError {
  const lines = linesOf(output);
  const failure = (code: FindingId, cause: string, telling: string[], remedy?: string): NodejoinError =>
    new NodejoinError(`Could not install ${listOf(packages) || 'the unfinished packages'} on ${host}: ${cause}`, {
      code,
      remedy,
      evidence: unique(telling).slice(-6).join('\n'),
    });
  const useFolder = "put the packages in a folder on the bastion and name it as the playbook's packageFolder";

  const lock = lockLine(output);
  if (lock) return failure('package-lock-held', 'another package manager did not let go of the lock.', [lock]);
  const dead = lines.filter((line) => deadRepository.test(line));
  if (dead.length > 0) {
    const servers = unique(
      [...dead.join(' ').matchAll(/https?:\/\/(?:[^\s/@]*@)?([^\s/'"]+)/g)].map(([, server = '']) => server),
    );
    const mend = /mirror(list)?\.centos\.org/.test(output)
      ? "CentOS has closed these mirrors: point /etc/yum.repos.d at CentOS's vault or your own mirror"
      : "Mend the host's repositories, resolver or proxy";
    const cause = `its package repository${servers.length > 0 ? ` at ${listOf(servers, 3)}` : ''} is not usable.`;
    return failure('package-repository-dead', cause, dead, `${mend}, or ${useFolder}.`);
  }
  const unknown = lines.filter((line) => unknownName.test(line));
  if (unknown.length > 0) {
    const remedy = `Check the name and enable a repository that has it, or ${useFolder}.`;
    return failure('package-not-found', `no repository has it (${unknown[0]}).`, unknown, remedy);
  }
  const cause = lines.findLast((line) => /^(E:|Error)/.test(line)) ?? lines.at(-1) ?? 'the package manager failed.';
  return failure('package-install-failed', cause, lines, `Mend that on ${host} and run the same command again.`);
}
