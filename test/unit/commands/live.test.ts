import { stripVTControlCharacters } from 'node:util';
import { expect, it, onTestFinished, vi } from 'vitest';
import { drawLive } from '../../../src/report/live.js';

it('draws a subtask for each host, with its own progress and its own end', async () => {
  let screen = '';
  const write = vi.spyOn(process.stderr, 'write').mockImplementation((text) => Boolean((screen += text)));
  onTestFinished(() => write.mockRestore());
  const shown = () => stripVTControlCharacters(screen);

  const drawing = await drawLive('Preparing', ['host-d', 'host-e']);
  drawing.progress('for both');
  drawing.progress('Installing socat', 'host-e');
  await expect.poll(shown).toMatch(/for both\n +\S host-d\n +\S host-e\n +\S Installing socat/);
  await drawing.end({ title: 'Preparing (1.0 s)', hasEnded: true, failed: ['host-e'] });
  expect(shown()).toMatch(/Preparing \(1.0 s\)\n +[✔√] host-d\n +[✖×] host-e/);
});
