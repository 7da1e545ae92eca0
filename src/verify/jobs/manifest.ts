import type { Job } from 'kubernetes-types/batch/v1.js';
import { LineCounter, parseAllDocuments } from 'yaml';
import { invalidInput, messageOf } from '../../model/errors.js';
import type { Variables } from '../../model/settings.js';
import { reveal } from '../../settings/secrets.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text.js';
import { causeOf } from '../../yaml/parse.js';
import { freshName } from '../pods/manifest.js';
import { type Owner, ownership } from '../pods/ownership.js';

const variable = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;
const marker = /NODEJOINVAR(\d+)X/g;

// The fields that the API takes only as numbers or as booleans. Everywhere else a value stays text.
const numeric =
  /^(parallelism|completions|backoffLimit|runAsUser|runAsGroup|fsGroup|containerPort|\w+Seconds\w*|\w+Threshold)$/;
const boolean = /^(privileged|readOnly\w*|hostNetwork|runAsNonRoot|allowPrivilegeEscalation|optional)$/;

interface Use {
  name: string;
  line: number;
}

function parseOne(file: string, text: string): unknown {
  const lineCounter = new LineCounter();
  // Kubernetes reads YAML 1.1, where 0644 is octal.
  const documents = parseAllDocuments(text, { lineCounter, version: '1.1', schema: 'yaml-1.1', prettyErrors: false });
  const [error] = documents.flatMap(({ errors }) => errors);
  const refuse = (why: string, line?: number): Error =>
    invalidInput(`The smoke Job is not valid YAML: ${why}`, { code: 'smoke-job-invalid', file, line });
  if (error) throw refuse(causeOf(error), lineCounter.linePos(error.pos[0]).line);
  let values: unknown[];
  try {
    values = Array.from(documents, (document) => document.toJS() as unknown).filter((value) => value !== null);
  } catch (cause) {
    throw refuse(messageOf(cause));
  }
  if (values.length === 1) return values[0];
  throw invalidInput(`A smoke Job's file must hold one Job, and this holds ${values.length} documents.`, {
    code: 'smoke-job-invalid',
    remedy: 'Give each Job a file of its own, and apply other objects beforehand.',
    file,
  });
}

function mapStrings(value: unknown, key: string, change: (text: string, key: string) => unknown): unknown {
  if (typeof value === 'string') return change(value, key);
  if (value instanceof Date) return value.toISOString().replace('T00:00:00.000Z', '');
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, key, change));
  if (value === null || typeof value !== 'object') return value;
  // To the API, a key that was left empty is absent.
  const given = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(given.map(([name, inner]) => [change(name, ''), mapStrings(inner, name, change)]));
}

/** Fills `$NAME` and `${NAME}` after parsing, so that a value can never change the manifest's structure. */
export function fillJob(file: string, text: string, vars: Variables): Job {
  const uses: Use[] = [];
  const marked = text.replace(variable, (_match, bare: string | undefined, braced: string | undefined, at: number) => {
    const name = bare ?? braced;
    if (!name) return '$';
    return `NODEJOINVAR${uses.push({ name, line: text.slice(0, at).split('\n').length }) - 1}X`;
  });
  const unset: Use[] = [];
  const job = mapStrings(parseOne(file, marked), '', (template, key) => {
    const filled = template.replace(marker, (_match, index: string) => {
      const use = uses[Number(index)] as Use;
      if (Object.hasOwn(vars, use.name)) return reveal(vars[use.name] ?? '');
      unset.push(use);
      return '';
    });
    if (filled === template) return filled;
    if (numeric.test(key) && /^\d+$/.test(filled)) return Number(filled);
    return boolean.test(key) && /^(true|false)$/.test(filled) ? filled === 'true' : filled;
  }) as Job;
  const [first] = unset;
  if (first) {
    throw invalidInput(`The smoke Job uses ${listOf(unique(unset.map(({ name }) => `$${name}`)))}, which is not set.`, {
      code: 'variable-unset',
      remedy: `Pass --var ${first.name}=VALUE or set it under the playbook's vars. If it is a script's own, write $$${first.name}.`,
      file,
      line: first.line,
    });
  }
  const containers = job.spec?.template?.spec?.containers;
  if (job.kind !== 'Job' || !Array.isArray(containers) || containers.length === 0) {
    const what =
      job.kind === 'Job' ? 'a Job with no containers' : job.kind ? `a ${job.kind as string}` : 'no Kubernetes object';
    throw invalidInput(`A smoke Job's file must hold a Job, and this holds ${what}.`, {
      code: 'smoke-job-invalid',
      remedy: 'Write it as `apiVersion: batch/v1`, `kind: Job`, with spec.template.spec.containers.',
      file,
    });
  }
  return job;
}

// What the API adds to a Job, and refuses in a new one: a manifest may have come from `kubectl get -o yaml`.
function ownLabels(labels: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !/(^|\/)(controller-uid|job-name)$/.test(key)));
}

/** The Job under a name never used, bound to the node past the scheduler, and so past the hold. */
export function pinJob(job: Job, node: string, namespace: string, owner: Owner, timeoutMs: number): Job {
  const { metadata = {}, spec } = job;
  const template = spec?.template ?? {};
  const { labels, annotations } = ownership(owner, timeoutMs + 60_000);
  const name = freshName(String(metadata.name ?? metadata.generateName ?? 'smoke'));
  const podLabels = ownLabels(template.metadata?.labels);
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name,
      namespace: metadata.namespace ?? namespace,
      labels: { ...ownLabels(metadata.labels), ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
    spec: {
      backoffLimit: 0,
      ...spec,
      selector: undefined,
      manualSelector: undefined,
      suspend: undefined,
      // Both matter only if nodejoin dies before it deletes the Job.
      activeDeadlineSeconds: Math.min(spec?.activeDeadlineSeconds ?? Infinity, Math.ceil(timeoutMs / 1000) + 60),
      ttlSecondsAfterFinished: 600,
      template: {
        metadata: { ...template.metadata, labels: podLabels },
        spec: {
          containers: [],
          restartPolicy: 'Never',
          ...template.spec,
          nodeName: node,
          nodeSelector: undefined,
          affinity: undefined,
          tolerations: [{ operator: 'Exists' }],
        },
      },
    },
  };
}
