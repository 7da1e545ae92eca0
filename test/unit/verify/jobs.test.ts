import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { fillJob, pinJob } from '../../../src/verify/jobs/manifest.js';
import { readSmokeJobs } from '../../../src/verify/jobs/run.js';
import { playbook } from '../../support/facts.js';

const manifest = `# $UNUSED is only a comment
apiVersion: batch/v1
kind: Job
metadata: { name: build, labels: { controller-uid: old, team: ci }, uid: old }
spec:
  backoffLimit: $RETRIES
  selector: { matchLabels: { controller-uid: old } }
  template:
    spec:
      nodeSelector: { pool: ci }
      volumes: [{ name: v, configMap: { name: c, defaultMode: 0644 } }]
      containers:
        - { name: main, image: app:\${BUILD_NUMBER}, env: [{ name: N, value: $BUILD_NUMBER }] }
        - name: script
          args: ['echo $$HOME $1 $(date) \${X:-y}']
`;
const vars = { BUILD_NUMBER: '007', RETRIES: '2' };
const owner = { runId: 'run', token: 'token' };

function refusal(text, given = vars) {
  try {
    return fillJob('smoke.yaml', text, given);
  } catch (error) {
    return error;
  }
}

describe('a smoke Job', () => {
  it("has its variables filled, and keeps a script's own", () => {
    const { spec } = fillJob('smoke.yaml', manifest, vars);
    expect(spec.backoffLimit).toBe(2);
    expect(spec.template.spec).toMatchObject({
      volumes: [{ configMap: { defaultMode: 0o644 } }],
      containers: [{ image: 'app:007', env: [{ value: '007' }] }, { args: ['echo $HOME $1 $(date) ${X:-y}'] }],
    });
  });

  it('takes any value as text', () => {
    const values = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('" }], hostPID: true', '$RETRIES', '$&', 'NODEJOINVAR0X'),
    );
    fc.assert(
      fc.property(values, (value) => {
        const job = fillJob('smoke.yaml', manifest, { ...vars, BUILD_NUMBER: value });
        expect(job.spec.template.spec.containers[0].env[0].value).toBe(value);
      }),
    );
  });

  it('is refused, with the line, for an unset variable', () => {
    expect(refusal(manifest, { RETRIES: '1' } as any)).toMatchObject({
      code: 'variable-unset',
      outcome: 'invalid',
      line: 13,
    });
    expect(refusal(manifest.replace('$RETRIES', '$constructor'))).toMatchObject({ code: 'variable-unset' });
  });

  it.each([
    ['a Deployment', manifest.replace('kind: Job', 'kind: Deployment')],
    ['two Jobs', `${manifest}---\n${manifest}`],
    ['nothing', '# empty\n'],
    ['a word', 'hello'],
    ['no containers', 'kind: Job\nspec: {}'],
    ['bad YAML', 'kind: [Job'],
    ['an unknown alias', 'kind: *x'],
  ])('is refused when the file holds %s', (_what, text) => {
    expect(refusal(text)).toMatchObject({ code: 'smoke-job-invalid', outcome: 'invalid', file: 'smoke.yaml' });
  });

  it('reads the same from a file that Windows saved', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'nodejoin-job-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const file = join(folder, 'smoke.yaml');
    writeFileSync(file, Buffer.from(`\uFEFF---\n${manifest}---\n`.replaceAll('\n', '\r\n'), 'utf16le'));
    const jobs = readSmokeJobs(playbook({ vars, verify: { ...playbook().verify, jobs: [file] } }));
    expect(jobs).toEqual([{ id: 'job:smoke', job: fillJob(file, manifest, vars) }]);
  });

  it('is bound to the node under a new name each time, without what the API gave its last run', () => {
    const job = fillJob('smoke.yaml', manifest.replace('name: build', `name: ${'b'.repeat(63)}`), vars);
    const [first, second] = [1, 2].map(() => pinJob(job, 'host-d', 'nodejoin', owner, 60_000));
    expect(first.metadata.name).not.toBe(second.metadata.name);
    expect(first.metadata.name.length).toBeLessThanOrEqual(63);
    expect(first.spec.template.spec).toMatchObject({
      nodeName: 'host-d',
      nodeSelector: undefined,
      tolerations: [{ operator: 'Exists' }],
    });
    expect(JSON.stringify(first)).not.toContain('"old"');
  });

  it('takes a key that was left empty as absent, as the API does', () => {
    const template = '{ metadata: { labels: }, spec: { restartPolicy: , containers: [{ name: a }] } }';
    const job = fillJob('job.yaml', `kind: Job\nmetadata:\nspec: { backoffLimit: , template: ${template} }`, {});
    expect(pinJob(job, 'host-d', 'nodejoin', owner, 60_000)).toMatchObject({
      metadata: { name: expect.stringMatching(/smoke/), namespace: 'nodejoin' },
      spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never' } } },
    });
  });
});
