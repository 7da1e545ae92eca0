import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, invalidInput, messageOf } from '../../model/errors.js';
import type { SystemFacts } from '../../model/facts.js';
import { packageName } from '../../model/settings.js';
import { mustRun } from '../../model/shell.js';
import { uploadFiles } from '../../transfer/upload.js';
import { count, listOf } from '../../util/text.js';
import { wholeChange } from '../whole-change.js';
import { nativeName } from './catalogue.js';
import { installFailure, lockLine } from './failure.js';
import fromFolder from './from-folder.sh';
import fromRepositories from './from-repositories.sh';
import { runPackageScript, type PackageHost } from './run.js';

const foreignFiles: Record<string, RegExp> = {
  amd64: /[._](arm64|aarch64|i[36]86|src)\.\w+$/,
  arm64: /[._](amd64|x86_64|i[36]86|src)\.\w+$/,
};

/** One folder can serve several systems: a host gets the files of its own format, architecture and release. */
export async function filesFor(folder: string, system: SystemFacts): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    throw invalidInput(`Could not read the package folder ${folder}: ${messageOf(error)}`, {
      code: 'file-unreadable',
      remedy: "Correct the playbook's packageFolder.",
      file: folder,
    });
  });
  const release = /\.el(\d+)/.exec(system.kernel)?.[1];
  return names
    .filter((name) => name.endsWith(system.packageManager === 'apt' ? '.deb' : '.rpm'))
    .filter((name) => !foreignFiles[system.arch]?.test(name))
    .filter((name) => !release || (/\.el(\d+)/.exec(name)?.[1] ?? release) === release)
    .map((name) => join(folder, name));
}

/** Gives the names that it installed, or what went wrong. */
export async function installFromFolder(
  host: PackageHost,
  files: string[],
  packages: string[],
): Promise<{ installed: string[]; failure?: string }> {
  host.progress(`Copying ${count(files.length, 'package file')}`);
  const folder = (await mustRun(host.shell, 'make a folder', 'mktemp -d /var/tmp/nodejoin-packages.XXXXXX')).trim();
  try {
    await uploadFiles(host.shell, files, folder);
    host.progress(`Installing ${listOf(packages).replaceAll('=', '')} from the package folder`);
    const { ok, output } = await runPackageScript(host, fromFolder, [folder, ...packages]);
    if (!ok) return { installed: [], failure: output };
    return { installed: packages.filter((name) => output.split('\n').includes(`found ${name}`)) };
  } finally {
    // Those of earlier runs too, but never from under an install that still runs.
    await host.shell.run(wholeChange('rm -rf /var/tmp/nodejoin-packages.*', 0)).catch(() => undefined);
  }
}

/**
 * Installs packages by generic name, from the bastion's folder where it has them. apt also finishes what dpkg left half
 * done, with no names too. Gives a note on their origin.
 */
export async function installPackages(
  host: PackageHost,
  system: SystemFacts,
  names: string[],
  folder: string | undefined,
): Promise<string | undefined> {
  const packages = names.map((name) => nativeName(name, system));
  const odd = packages.find((name) => !packageName.test(name));
  if (odd !== undefined) {
    throw invalidInput(`"${odd}" is not the name of a package.`, {
      code: 'package-not-found',
      remedy: "Correct the playbook's packages.",
    });
  }
  const files = folder ? await filesFor(folder, system) : [];
  const { installed, failure } = files.length > 0 ? await installFromFolder(host, files, packages) : { installed: [] };
  if (failure && lockLine(failure)) throw installFailure(host.shell.name, packages, failure);

  const rest = packages.filter((name) => !installed.includes(name));
  if (rest.length > 0 || packages.length === 0) {
    host.progress(`Installing ${listOf(rest) || 'what was left unfinished'}`);
    const { ok, output } = await runPackageScript(host, fromRepositories, rest);
    // Where both failed, the folder is what the operator meant to be used.
    if (!ok) throw installFailure(host.shell.name, rest, failure ?? output);
  }
  if (failure) return `The files in ${folder} could not be installed, so the host's repositories were used.`;
  return installed.length > 0 ? `${listOf(installed)} came from ${folder}.` : undefined;
}

/** A package that is merely wanted, and cannot be had, must not keep out those that the join needs. */
export async function installNeededFirst(
  install: (names: string[]) => Promise<string | undefined>,
  { names, optional = [] }: { names: string[]; optional?: string[] },
): Promise<string | undefined> {
  try {
    return await install(names);
  } catch (error) {
    const needed = names.filter((name) => !optional.includes(name));
    const isUnavailable = hasCode(error, 'package-not-found', 'package-repository-dead');
    if (!isUnavailable || needed.length === 0 || needed.length === names.length) throw error;
    await install(needed);
    return `without ${listOf(optional)}: ${messageOf(error)}`;
  }
}
