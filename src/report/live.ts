import type { ListrTask } from 'listr2';
import type { Progress } from '../model/session.js';

interface Ending {
  /** An empty one takes the step off the screen. */
  title: string;
  /** False if the step broke off. */
  hasEnded: boolean;
  failed: string[];
}

export interface Drawing {
  progress: Progress;
  end(ending: Ending): Promise<void>;
}

// More would not fit on a screen that is redrawn. The lines of the others go under the step itself.
const mostSubtasks = 12;

/** A listr2 task that only waits to be ended, with a subtask for each of several hosts. */
export async function drawLive(title: string, hosts: string[]): Promise<Drawing> {
  const { Listr, ListrLogger, ProcessOutput } = await import('listr2');
  const logger = new ListrLogger({ useIcons: false, processOutput: new ProcessOutput(process.stderr, process.stderr) });
  let finish: (ending: Ending) => void;
  const ended = new Promise<Ending>((resolve) => (finish = resolve));
  const lines = new Map<string, { output: string }>();
  const subtask = (host: string): ListrTask => ({
    title: host,
    async task(_, task) {
      lines.set(host, task);
      const { hasEnded, failed } = await ended;
      if (!hasEnded || failed.includes(host)) throw new Error(host);
    },
  });

  return new Promise((started) => {
    const drawn = new Listr(
      {
        title,
        rendererOptions: { outputBar: 4 },
        task(_, task) {
          const say: Progress = (line, host = '') => {
            const own = lines.get(host);
            (own ?? task).output = !own && host && hosts.length > 1 ? `${host}: ${line}` : line;
          };
          async function end(ending: Ending): Promise<void> {
            task.title = ending.title;
            finish(ending);
            await drawn.catch(() => undefined);
          }
          // The subtasks start before then.
          setImmediate(started, { progress: say, end });
          if (hosts.length > 1)
            return task.newListr(hosts.slice(0, mostSubtasks).map(subtask), { concurrent: true, exitOnError: false });
          return ended.then(({ hasEnded, failed }) =>
            hasEnded && failed.length === 0 ? undefined : Promise.reject(new Error(title)),
          );
        },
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
