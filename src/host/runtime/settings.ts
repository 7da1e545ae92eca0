import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { messageOf, NodejoinError } from '../../model/errors.js';
import type { RuntimeName } from '../../model/plan.js';
import { textFile, type Outgoing } from '../../transfer/files.js';
import { isIdentity } from '../../transfer/identity.js';
import { copyOf } from '../../transfer/text-files.js';
import { containerdSettings, withImport } from './containerd-settings.js';
import { dockerSettings, type DockerRelease, type Settings } from './docker-settings.js';
import type { Layout } from './layout.js';
import { startCommandOf } from './units.js';

const settingsPaths = { docker: '/etc/docker/daemon.json', containerd: '/etc/containerd/config.toml' };

function settingsOf(layout: Layout, name: RuntimeName, path = settingsPaths[name]): Settings {
  const text = layout.files.find((file) => file.path === path)?.text.trim();
  try {
    return !text ? {} : name === 'docker' ? (JSON.parse(text) as Settings) : structuredClone(parseToml(text));
  } catch (error) {
    // The parsers quote the file, which may hold a registry's password.
    const line = (error as { line?: number }).line ?? /position \d+/.exec(messageOf(error))?.[0];
    throw new NodejoinError(`${path} on ${layout.machine} is not valid ${name === 'docker' ? 'JSON' : 'TOML'}.`, {
      code: 'runtime-settings-invalid',
      evidence: typeof line === 'number' ? `See line ${line}.` : line && `See ${line}.`,
    });
  }
}

/** A host gets in its one file what the reference has spread over several. */
function withImports(layout: Layout, name: RuntimeName): Settings {
  const imports = (name === 'containerd' && layout.containerdImports) || [];
  return imports.map((path) => settingsOf(layout, name, path)).reduce(withImport, settingsOf(layout, name));
}

/** The registry CAs and mirror files that the reference has. A host keeps any of its own by the same name. */
export function registryTrust(reference: Layout): Outgoing[] {
  return reference.files
    .filter(({ path, realPath }) => path.includes('/certs.d/') && !isIdentity(path) && !isIdentity(realPath))
    .map((file) => {
      // Client keys stay behind, and containerd fails a pull over a missing one.
      const text = file.text.replace(/^[ \t]*client\s*=\s*(".*"|'.*'|\[(?:[^[\]]|\[[^\]]*\])*\]).*\n?/gm, '');
      return { ...copyOf(reference.machine, file, { text }), ifPresent: 'keep' };
    });
}

/** The runtime's settings file, unless the host's already says the same. With no reference, only the driver is set. */
export function settingsFiles(
  host: Layout,
  reference: Layout | undefined,
  wanted: {
    name: RuntimeName;
    cgroupDriver: string | undefined;
    sandboxImage: string | null;
    isNew: boolean;
  } & DockerRelease,
): Outgoing[] {
  const { name, cgroupDriver, isNew } = wanted;
  const [own, theirs] = [settingsOf(host, name), reference && withImports(reference, name)];
  const settings =
    name === 'containerd'
      ? containerdSettings(own, theirs, wanted)
      : dockerSettings(
          { settings: own, flags: startCommandOf(host, 'docker').expanded, isNew },
          { settings: theirs ?? {}, flags: reference?.dockerdFlags ?? '' },
          cgroupDriver,
          wanted,
        );
  if (isDeepStrictEqual(settings, own)) return [];
  const text = `${name === 'docker' ? JSON.stringify(settings, null, 2) : toToml(settings).trimEnd()}\n`;
  const path = settingsPaths[name];
  const holdsLogin = /^\s*(password|auth|identitytoken) = "[^"]|:\/\/[^/"]*@/m.test(text);
  const mode = holdsLogin ? '600' : host.files.find((file) => file.path === path)?.mode;
  return [{ ...textFile(path, text, mode), ifPresent: 'edit' }];
}
