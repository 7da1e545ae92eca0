// Every case of every rule, again with each fact unknown in turn.
import { expect, test } from 'vitest';
import { judgeCluster, judgeHost } from '../../../src/rules/index.js';
import { hostFacts } from '../../support/facts.js';
import { clusterCases } from './cluster-cases.js';
import { hostCases } from './host-cases.js';
import { inUseCases } from './in-use-cases.js';
import { contextOf } from './scenario.js';

const scenarios = [...Object.values({ ...hostCases, ...clusterCases }), inUseCases].flat();
const gravity = (problem) => ['warning', 'error'].indexOf(problem?.severity);
// These guard somebody's machine or data, so doubt refuses.
const refusals = ['host-in-use', 'runtime-replaced'];

function judge(context) {
  const [host, cluster] = [judgeHost(context), judgeCluster(context)];
  return { problems: [...host.problems, ...cluster.problems], skipped: [...host.skipped, ...cluster.skipped] };
}

test.each(['host', 'reference', 'controlPlane'])(
  'an unknown fact of the %s is neither an alarm nor a pass',
  (side) => {
    const faults = new Map<string, string>();
    for (const [title, , scenario] of scenarios) {
      const context = contextOf(scenario);
      const before = judge(context).problems;
      for (const fact of Object.keys(hostFacts())) {
        const facts = { ...context[side].facts, [fact]: { unknown: 'timed out' } };
        const { problems, skipped } = judge({ ...context, [side]: { ...context[side], facts } });
        for (const id of new Set([...before, ...problems].map((problem) => problem.id))) {
          const [was, is] = [before, problems].map((all) => all.find((problem) => problem.id === id));
          const isLost = was && (!is || gravity(is) < gravity(was));
          if (gravity(is) > gravity(was) && !refusals.includes(id))
            faults.set(`${id} is raised without ${fact}`, title);
          if (isLost && !skipped.some((skip) => skip.id === id)) faults.set(`${id} passes without ${fact}`, title);
        }
      }
    }
    expect(Object.fromEntries(faults)).toEqual({});
  },
  60_000,
);

test('a runtime that cannot be read is kept from an engine that replaces runtimes', () => {
  const context = contextOf({ host: { runtime: { unknown: 'timed out' } }, engine: { replacesRuntime: true } });
  expect(judgeHost(context).problems).toMatchObject([{ id: 'runtime-replaced', severity: 'error' }]);
});
