import type { Progress } from '../model/session.js';
import { redactProse } from '../util/secrets.js';
import { printable } from './style.js';

/** What a person sees while a command runs. All of it goes to stderr. */
export interface Ui {
  /** Shows `work` as one named step. Phases do not nest or overlap. */
  phase<T>(title: string, work: (progress: Progress) => Promise<T>): Promise<T>;
  /** A line that stays on the screen. */
  say(line: string): void;
  /** Undefined when there is nobody to ask. */
  ask: ((question: string, options: { secret: boolean }) => Promise<string>) | undefined;
}

export interface UiSettings {
  /** `live` redraws a terminal, `lines` suits a pipe, and `quiet` shows no phases. */
  mode: 'live' | 'lines' | 'quiet';
  mayAsk: boolean;
  log: (line: string) => void;
}

interface Drawing {
  progress: Progress;
  /** `paused` takes the phase off the screen, to be drawn again. */
  end(how: 'done' | 'failed' | 'paused', title: string): Promise<void>;
}

function write(line: string): void {
  process.stderr.write(`${line}\n`);
}

function drawLines(title: string): Drawing {
  let last = '';
  write(`> ${title}`);
  return {
    progress(line) {
      if (line !== last) write(`    ${line}`);
      last = line;
    },
    end: () => Promise.resolve(),
  };
}

async function drawLive(title: string): Promise<Drawing> {
  const { Listr, ListrLogger, ProcessOutput } = await import('listr2');
  const logger = new ListrLogger({ useIcons: false, processOutput: new ProcessOutput(process.stderr, process.stderr) });
  return new Promise((started) => {
    const drawn = new Listr(
      {
        title,
        rendererOptions: { outputBar: 4 },
        task: (_, task) =>
          new Promise<void>((resolve, reject) => {
            const end: Drawing['end'] = async (how, finalTitle) => {
              task.title = how === 'paused' ? '' : finalTitle;
              if (how === 'failed') reject(new Error(finalTitle));
              else resolve();
              await drawn.catch(() => undefined);
            };
            started({ progress: (line) => (task.output = line), end });
          }),
      },
      {
        registerSignalListeners: false,
        // listr2 would look at stdout, but this is drawn on stderr.
        forceTTY: true,
        rendererOptions: { logger, showErrorMessage: false, formatOutput: 'truncate' },
      },
    ).run();
  });
}

export function createUi({ mode, mayAsk, log }: UiSettings): Ui {
  let current: { title: string; drawing: Drawing } | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  /** Everything that writes to the screen takes its turn. */
  function inTurn<T>(act: () => Promise<T> | T): Promise<T> {
    const result = queue.then(act);
    queue = result.catch(() => undefined);
    return result;
  }

  const aside = <T>(act: () => Promise<T> | T): Promise<T> =>
    inTurn(async () => {
      const paused = mode === 'live' ? current : undefined;
      await paused?.drawing.end('paused', paused.title);
      try {
        return await act();
      } finally {
        if (paused) paused.drawing = await drawLive(paused.title);
      }
    });

  const shown = (line: string): string => {
    log(line);
    return redactProse(printable(line));
  };

  return {
    async phase(title, work) {
      log(`> ${title}`);
      if (mode === 'quiet') return work(log);
      const began = Date.now();
      // Not awaited: the work need not wait for the renderer to load.
      void inTurn(
        async () => (current = { title, drawing: mode === 'live' ? await drawLive(title) : drawLines(title) }),
      );
      let how: 'done' | 'failed' = 'failed';
      try {
        const result = await work((line) => void inTurn(() => current?.drawing.progress(shown(line))));
        how = 'done';
        return result;
      } finally {
        await inTurn(async () => {
          await current?.drawing.end(how, `${title} (${((Date.now() - began) / 1000).toFixed(1)} s)`);
          current = undefined;
        });
      }
    },
    say: (line) => void aside(() => write(shown(line))),
    ask: mayAsk
      ? (question, options) => aside(async () => (await import('../ssh/prompt.js')).askOnTerminal(question, options))
      : undefined,
  };
}
