import type { CniConfigFile, FactSection } from '../../model/facts.js';
import { jsonOf } from '../../util/attempt.js';
import { blocksOf } from './blocks.js';
import script from './cni-configs.sh';

interface Plugin {
  type?: unknown;
}

function configOf(file: string, text: string | undefined): CniConfigFile {
  const config = jsonOf<Plugin & { name?: unknown; plugins?: (Plugin | null)[] }>(text);
  const plugins = Array.isArray(config?.plugins) ? config.plugins : [config];
  return {
    file,
    network: typeof config?.name === 'string' ? config.name : null,
    plugins: plugins.map((plugin) => plugin?.type).filter((type) => typeof type === 'string'),
  };
}

export const cniConfigsSection: FactSection<CniConfigFile[]> = {
  script,
  timeoutSeconds: 15,
  parse(output) {
    const blocks = blocksOf(output);
    return Object.keys(blocks)
      .sort()
      .map((file) => configOf(file, blocks[file]));
  },
};
