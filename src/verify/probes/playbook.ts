import { isIP } from 'node:net';
import type { Playbook } from '../../model/settings.js';
import { unique } from '../../util/collections.js';
import { familyOf } from '../../util/ip.js';
import { playbookEntries, type ProbeId } from '../ids.js';
import { type Attempt, type Observation, observed } from '../observation.js';
import type { Sandbox } from '../pods/site.js';
import { lookUp } from '../wire/dns.js';
import { httpGet } from '../wire/sockets.js';
import { judgeAnswer } from './dns.js';
import type { PodProbe, Scene } from './scene.js';

async function resolve(sandbox: Sandbox, scene: Scene, name: string): Promise<Attempt & { address?: string }> {
  const answers = await Promise.all(
    unique(sandbox.addresses.map(familyOf)).map((family) => lookUp(sandbox.from, sandbox.resolver, { name, family })),
  );
  const answer = answers.find(({ addresses }) => addresses.length > 0) ?? answers[0];
  if (!answer) return { subject: name, ending: 'error', note: 'the pod has no address' };
  const [, service, namespace, domain] = /^([\w-]+)\.([\w-]+)\.svc\.(.*)$/.exec(answer.name) ?? [];
  const isService = service && namespace && domain === scene.cluster.domain && answer.addresses.length > 0;
  const truth = isService ? await scene.serviceAddresses(namespace, service) : [];
  return { subject: name, ...judgeAnswer(answer, truth ?? []), address: answer.addresses[0] };
}

async function fetchUrl(sandbox: Sandbox, scene: Scene, text: string): Promise<Attempt> {
  const url = new URL(text);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const found = isIP(host) ? { ending: 'ok' as const, note: '', address: host } : await resolve(sandbox, scene, host);
  if (found.ending !== 'ok' || !found.address) return { subject: host, ending: found.ending, note: found.note };
  const { ending, note } = await httpGet(sandbox.from, url, found.address, sandbox.sni);
  return { subject: text, via: 'tcp', ending, note };
}

/** Ends with the first alternative that works: one that does not exist walks the whole search list, which can be slow. */
async function anyOf(id: ProbeId, tries: Promise<Attempt>[]): Promise<Observation> {
  const all = Promise.all(tries);
  const wins = tries.map(async (attempt) => ((await attempt).ending === 'ok' ? [await attempt] : all));
  const attempts = await Promise.race([all, ...wins]);
  const winner = attempts.find(({ ending }) => ending === 'ok');
  return observed(id, winner ? [winner] : attempts, `${winner?.subject}: ${winner?.note}`);
}

export function playbookProbes(playbook: Playbook): PodProbe[] {
  const { names, urls } = playbookEntries(playbook);
  const probesOf = (entries: typeof names, attempt: typeof fetchUrl): PodProbe[] =>
    entries.map(({ id, value }) => ({
      id,
      run: (sandbox, scene) =>
        anyOf(
          id,
          value.map((alternative) => attempt(sandbox, scene, alternative)),
        ),
    }));
  return [...probesOf(names, resolve), ...probesOf(urls, fetchUrl)];
}
