import { invalidInput } from '../../model/errors.js';
import type { ConfigFormat } from '../../model/kubekey.js';
import { runLocal } from '../../util/local-process.js';
import { linesOf } from '../../util/text.js';
import { atLeast } from '../../util/versions.js';

export interface KkVersion {
  /** `major.minor.patch`. For a build with no version stamp, the last release of its line. */
  number: string;
  major: number;
  /** For messages. */
  label: string;
}

const timeoutMs = 30_000;

/** Reads what `kk version` printed. The config's format only settles whether an unstamped build is 1 or 2. */
export function parseVersion(output: string, format: ConfigFormat): KkVersion | undefined {
  const stamp = /(?:\bVersion|[gG]itVersion"?):"v?([1-9]\d*\.\d+\.\d+)/.exec(output)?.[1];
  if (stamp) return { number: stamp, major: parseInt(stamp), label: `kk ${stamp}` };

  const shapes: [string, string][] = [
    ['version.BuildInfo{', format === 'v1alpha1' ? '1.2.1' : '2.3.0'],
    ['version.Info{', '3.1.12'],
    ['"gitVersion":', '4.0.6'],
  ];
  const number = shapes.find(([shape]) => output.includes(shape))?.[1];
  return number ? { number, major: parseInt(number), label: `kk ${parseInt(number)} (unstamped)` } : undefined;
}

/** Whether this kk is at least `from` and, if given, older than `before`. */
export function isKk(version: KkVersion, from: string, before?: string): boolean {
  return atLeast(version.number, from) && !(before && atLeast(version.number, before));
}

export async function detectVersion(kk: string, format: ConfigFormat, env: Record<string, string>): Promise<KkVersion> {
  const { stdout, stderr, stopped } = await runLocal(kk, ['version'], { env, timeoutMs });
  const version = parseVersion(stdout + stderr, format);
  if (version && version.major <= 4) return version;
  const said = stopped ? 'it did not answer in time' : (linesOf(stderr + stdout)[0] ?? 'it printed nothing');
  throw invalidInput(
    version ? `${kk} is ${version.label}, a release too new to drive.` : `${kk} is no usable kk: ${said}`,
    { code: 'kk-unusable', file: kk },
  );
}

/** The Kubernetes versions that kk 1 to 3 have checksums for; empty if it does not say. */
export async function supportedKubernetes(kk: string, env: Record<string, string>): Promise<string[]> {
  const { stdout } = await runLocal(kk, ['version', '--show-supported-k8s'], { env, timeoutMs });
  return linesOf(stdout).filter((line) => /^v\d+\.\d+\.\d+$/.test(line));
}
