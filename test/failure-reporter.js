// Notes each failure in brief, for run.js to repeat: a run is long, and often only the end of its log is read.
import { appendFileSync } from 'node:fs';
import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const brief = (text, most) => stripVTControlCharacters(text).replace(/\s+/g, ' ').trim().slice(0, most);

function noteOf(title, { message, diff = '', stacks = [] }) {
  const frame = stacks.find(({ file }) => file.endsWith('.test.ts'));
  const differences = stripVTControlCharacters(diff).match(/^[-+] (?!Expected$|Received$).*/gm) ?? [];
  return [
    `${title}${frame ? ` (line ${frame.line})` : ''}`,
    `  ${brief(message, 400)}`,
    ...(differences.length > 0 ? [`  ${brief(differences.join(' '), 300)}`] : []),
  ].join('\n');
}

export default class FailureReporter {
  onTestRunEnd(modules, unhandledErrors) {
    const notes = modules.flatMap((module) => {
      const file = relative(process.cwd(), module.moduleId);
      const failures = [
        [file, module.errors()],
        ...[...module.children.allSuites()].map((suite) => [`${file}: ${suite.name}`, suite.errors()]),
        ...[...module.children.allTests('failed')].map((test) => [`${file}: ${test.name}`, test.result().errors]),
      ];
      return failures.filter(([, errors]) => errors.length > 0).map(([title, [first]]) => noteOf(title, first));
    });
    notes.push(...unhandledErrors.map((error) => noteOf('Outside any test', error)));
    appendFileSync(process.env.NODEJOIN_TEST_FAILURES, notes.map((note) => `${JSON.stringify(note)}\n`).join(''));
  }
}
