import { need, UnknownFact } from '../../model/fact.js';
import type { HostFacts } from '../../model/facts.js';
import { unique } from '../../util/collections.js';
import { imageName } from '../../util/images.js';
import { listOf } from '../../util/text.js';
import type { Rules } from '../rule.js';
import { alignRuntime, runtimeTarget } from './runtime-target.js';

export const imagePull: Rules = {
  'image-pull'(context) {
    const { host, reference, engine } = context;
    if (engine.copiesImages) return undefined;
    const { present, registries } = need(host.facts.images);
    // What the reference node holds is what a node like it needs.
    const missing = need(reference.facts.images).present.filter((image) => !present.includes(image));
    if (missing.length === 0) return undefined;

    const target = runtimeTarget(context);
    const peers = need(reference.facts.runtime)[target.name];
    // A runtime that is yet to be installed gets the peers' settings.
    const settings = target.installed ?? peers;
    const needed = unique(missing.map((image) => imageName(image).registry));
    const failing = needed.filter((registry) => {
      const trusted = registries[registry] === 'untrusted' && settings?.customRegistries.includes(registry);
      return registries[registry] !== 'ok' && !trusted;
    });
    if (failing.length === 0) return undefined;

    const proxied = need(host.facts.proxies).some(({ source }) => source === target.name);
    const mirrors = [...(settings?.mirrors ?? []), ...(peers?.mirrors ?? [])];
    // Docker's mirrors stand in for its Hub alone; containerd's, for any registry.
    const isMirrored = (registry: string): boolean =>
      (target.name === 'containerd' || registry === 'docker.io') &&
      mirrors.some((url) => url.split('/')[2] !== registry);
    const hasInsecureRange = settings?.customRegistries.some((entry) => entry.includes('/'));
    const namesIt = ({ hostsFile }: Pick<HostFacts, 'hostsFile'>, registry: string): boolean =>
      need(hostsFile).some(({ names }) => names.includes(registry.replace(/:\d+$/, '')));
    // kk gives a new host the name and the certificates of the registry that it set up itself.
    const isKks = (registry: string): boolean =>
      Boolean(engine.usesConfig && context.config?.groups.registry.length) &&
      namesIt(reference.facts, registry) &&
      !namesIt(host.facts, registry);
    const certain = failing.filter((registry) => {
      if (isKks(registry)) return false;
      const state = registries[registry];
      return !isMirrored(registry) && (state === 'unreachable' || (state === 'untrusted' && !hasInsecureRange));
    });
    if (proxied || certain.length === 0) {
      throw new UnknownFact(`only a pull would tell whether ${target.name} gets images from ${listOf(failing)}`);
    }

    const peersTrust = certain.every(
      (name) => registries[name] === 'untrusted' && peers?.customRegistries.includes(name),
    );
    return {
      summary: `The host lacks system images, and ${listOf(certain.map((name) => `${name} is ${registries[name]}`))}.`,
      evidence: `${reference.node.name} has, and ${host.spec.name} lacks, ${listOf(missing)}`,
      remedy: `Let the host reach and trust ${listOf(certain)} as ${reference.node.name} does, or load the images on it.`,
      ...(peersTrust ? alignRuntime(context, target, 'settings') : {}),
    };
  },
};
