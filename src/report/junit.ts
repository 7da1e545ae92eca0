import type { Skip } from '../model/problem.js';
import type { Finding, HostReport, Report } from '../model/report.js';

interface Case {
  name: string;
  kind: 'pass' | 'failure' | 'error' | 'skipped';
  message: string;
  body?: string;
}

function escaped(text: string): string {
  const allowed = text.replace(/[^\t\n\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, '');
  return allowed.replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function findingCases(findings: Finding[], skipped: Skip[]): Case[] {
  return [
    ...findings.map(({ id, severity, fix, summary, evidence, remedy }): Case => ({
      name: `finding ${id}`,
      kind: severity === 'error' && fix !== 'done' ? 'failure' : 'pass',
      message: summary,
      body: `${severity}: ${summary}\n${evidence}\n${remedy}`,
    })),
    ...skipped.map(({ id, reason }): Case => ({ name: `finding ${id}`, kind: 'skipped', message: reason })),
  ];
}

function hostCases({ outcome, findings, skipped, probes }: HostReport): Case[] {
  // A probe that healthy nodes fail as well is only a warning, and must not turn a passing run red.
  const kinds = { pass: 'pass', fail: outcome === 'ok' ? 'skipped' : 'failure', skip: 'skipped' } as const;
  return [
    { name: 'outcome', kind: outcome === 'ok' ? 'pass' : 'failure', message: outcome },
    ...findingCases(findings, skipped),
    ...probes.map(({ id, result, detail }): Case => ({ name: `probe ${id}`, kind: kinds[result], message: detail })),
  ];
}

function suite(name: string, cases: Case[]): string[] {
  const total = (kind: Case['kind']): number => cases.filter((entry) => entry.kind === kind).length;
  const counts = `tests="${cases.length}" failures="${total('failure')}" errors="${total('error')}" skipped="${total('skipped')}"`;
  return [
    `  <testsuite name="${escaped(name)}" ${counts}>`,
    ...cases.map(({ name: caseName, kind, message, body = message }) => {
      const inner =
        kind === 'pass'
          ? `<system-out>${escaped(body)}</system-out>`
          : `<${kind} message="${escaped(message)}">${escaped(body)}</${kind}>`;
      return `    <testcase classname="${escaped(name)}" name="${escaped(caseName)}">${inner}</testcase>`;
    }),
    '  </testsuite>',
  ];
}

export function renderJunit({ command, error, findings, skipped, hosts }: Report): string {
  const stopped: Case[] = error
    ? [{ name: error.code, kind: 'error', message: error.message, body: error.remedy }]
    : [];
  const cluster = [...stopped, ...findingCases(findings, skipped)];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="nodejoin ${escaped(command)}">`,
    ...(cluster.length > 0 ? suite('cluster', cluster) : []),
    ...hosts.flatMap((host) => suite(host.name, hostCases(host))),
    '</testsuites>',
    '',
  ].join('\n');
}
