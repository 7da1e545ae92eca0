import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { NodejoinError } from '../model/errors.js';

const patienceMs = 10 * 60_000;

/** Asks on stderr, which keeps stdout for the report. End of input, or ten minutes of silence, is an empty answer. */
export function askOnTerminal(question: string, { secret }: { secret: boolean }): Promise<string> {
  return new Promise((resolve, reject) => {
    const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
    const reader = createInterface({
      input: process.stdin,
      output: secret ? nowhere : process.stderr,
      terminal: process.stdin.isTTY,
      prompt: question,
      historySize: 0,
    });
    // Only now is the terminal's echo off.
    if (secret) process.stderr.write(question);
    else reader.prompt();

    const timer = setTimeout(() => reader.close(), patienceMs);
    let answer: string | undefined;
    reader.once('line', (line) => {
      answer = line;
      reader.close();
    });
    reader.once('SIGINT', () => {
      reject(new NodejoinError('Interrupted at a question.', { code: 'interrupted' }));
      reader.close();
      // A terminal in raw mode sends no signal. Handlers must have it before anyone sees the rejection.
      if (!process.emit('SIGINT', 'SIGINT')) process.kill(process.pid, 'SIGINT');
    });
    reader.once('close', () => {
      clearTimeout(timer);
      if (secret || answer === undefined) process.stderr.write('\n');
      resolve(answer ?? '');
    });
  });
}
