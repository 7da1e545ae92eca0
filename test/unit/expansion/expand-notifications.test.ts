import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { NodejoinError } from '../../../src/model/errors.js';
import { due, tick, wait, world } from './expand-world.js';

describe('notifications', () => {
  async function receiver(webhook = '') {
    const seen = { posts: [] as any[], answer: [200, ''] as [number, string] | undefined, settings: '' };
    const server = createServer((request, response) =>
      request.on('data', (body) => {
        seen.posts.push(JSON.parse(body));
        if (seen.answer) response.writeHead(seen.answer[0]).end(seen.answer[1]);
      }),
    );
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${(server.address() as any).port}/token`;
    seen.settings = `${due('n1')}\nnotify: {metricsFile: m.prom, webhook: {url: "${url}", ${webhook}}}`;
    return seen;
  }

  test('are posted once for each change', async () => {
    const { posts, settings } = await receiver();
    const twice = async () => {
      await tick(settings);
      await tick(settings);
      wait(600);
    };
    world.fates.n1 = 'blocked';
    await twice();
    await twice();
    world.fates.n1 = 'ok';
    await twice();
    world.down = new NodejoinError('Another run is at work.', { code: 'busy', outcome: 'busy', remedy: '' });
    await twice();
    world.down = new NodejoinError('No control-plane host answers.', { code: 'api-unreachable', remedy: '' });
    await twice();
    world.down = undefined;
    await twice();
    expect(posts.map(({ outcome, summary }) => [outcome, summary])).toEqual([
      ['blocked', 'Could not add n1 (blocked-cause).'],
      ['ok', 'Added n1.'],
      ['failed', 'No control-plane host answers.'],
      ['ok', 'Nothing stops expansion any more.'],
    ]);
  });

  test('that a killed run owed go out with the next, once', async () => {
    const { posts, settings } = await receiver();
    await tick(settings, { killed: true });
    world.state.nodes.at(-1).afterRelease = 'default';
    await tick(settings);
    await tick(settings);
    expect(posts).toMatchObject([{ added: ['n1'], summary: 'Added n1.' }]);
  });

  test('keep any text inside the strings of a template', async () => {
    const { posts, settings } = await receiver(`body: '{"text": "{{cluster}}: {{ summary }}"}'`);
    world.fates.n1 = 'cluster';
    await tick(settings);
    expect(posts).toEqual([{ text: 'harbour: cluster-cause "here".' }]);
  });

  test.each([[[500, '']], [[200, '{"errcode":310000}']], [undefined]])(
    'that get the answer %j do not fail the run, and go out with the next',
    async (answer: any) => {
      const seen = await receiver('timeout: 1s');
      seen.answer = answer;
      expect(await tick(seen.settings)).toMatchObject({
        outcome: 'ok',
        report: { findings: [{ id: 'webhook-failed' }] },
      });
      seen.answer = [200, '{"errcode":0}'];
      await tick(seen.settings);
      await tick(seen.settings);
      expect(seen.posts.map(({ added }) => added)).toEqual([['n1'], ['n1']]);
    },
  );

  test('the metrics keep what a run could not measure', async () => {
    const settings = `${due('n[1:2]')}\nnotify: {metricsFile: m.prom}`;
    world.fates.n1 = 'unverified';
    await tick(settings);
    world.down = new NodejoinError('down', { code: 'api-unreachable', remedy: '' });
    await tick(settings);
    const samples = readFileSync(join(world.folder, 'm.prom'), 'utf8').match(/(?<=^nodejoin_expand_).*/gm);
    const expected = ['last_run_exit_code 1', 'held_nodes 1', 'due_hosts 1', 'nodes 2'];
    expect(samples).toEqual(expect.arrayContaining(expected.map((sample) => sample.replace(' ', '{cluster="m"} '))));
  });
});

test("one host's bad input blocks that host alone", async () => {
  world.fates = { n2: 'invalid' };
  expect(await tick(due('n[1:3]'))).toMatchObject({ batches: ['n1', 'n2 n3', 'n2', 'n3'], outcome: 'blocked' });
  expect((await tick(due('n[1:3]'))).batches).toEqual([]);
});
