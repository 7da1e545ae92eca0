import type { FactSection, ImageFacts, RegistryState } from '../../model/facts.js';
import { unique } from '../../util/collections.js';
import { imageName } from '../../util/images.js';
import { linesOf } from '../../util/text.js';
import processes from '../processes.sh';
import { wordsOf } from './blocks.js';
import script from './images.sh';
import { runtimeEnv } from './runtime.js';

export const imagesSection: FactSection<ImageFacts> = {
  script: processes + script,
  timeoutSeconds: 30,
  env(cluster) {
    const lines = unique(cluster.daemonSets.flatMap(({ images }) => images)).map((image) => {
      const { registry, full, short } = imageName(image);
      return [image, registry, full, short].join(' ');
    });
    return { ...runtimeEnv(cluster), NODEJOIN_IMAGES: lines.join('\n') };
  },
  parse(output) {
    const facts: ImageFacts = { present: [], registries: {} };
    for (const [kind, name = '', state] of linesOf(output).map(wordsOf)) {
      if (kind === 'present') facts.present.push(name);
      else facts.registries[name] = state as RegistryState;
    }
    return facts;
  },
};
