// The file of `check --out`. schemas/plan.schema.json is made from this.
import * as z from 'zod';

const texts = z.array(z.string());

const flags = z
  .strictObject({
    config: z.string(),
    kkConfig: z.string(),
    inventory: z.string(),
    playbook: z.string(),
    kubeconfig: z.string(),
    kk: z.string(),
    kkArgs: texts,
    var: texts,
    address: z.string(),
    internalAddress: z.string(),
    user: z.string(),
    port: z.int().min(1).max(65535),
    identity: z.string(),
    hostKey: texts,
    label: texts,
    taint: texts,
    role: z.string(),
    engine: z.enum(['kubekey', 'kubeadm']),
    isolate: z.boolean(),
    timeout: z.string(),
    reboot: z.boolean(),
    fix: z.union([texts, z.literal(false)]),
    skip: texts,
  })
  .partial();

const action = z.object({
  id: z.string(),
  summary: z.string(),
  items: texts.optional(),
  step: z.looseObject({ kind: z.string() }).describe('The values that are compared. The words are for the reader.'),
});

const host = z.object({
  name: z.string(),
  machine: z.object({ id: z.string().optional(), hardware: z.string().optional() }),
  findings: texts,
  actions: z.array(action).describe('In the order in which they run.'),
});

export const planSchema = z
  .object({
    kind: z.literal('nodejoin plan'),
    version: z.literal(1),
    created: z.string(),
    cluster: z.object({
      name: z.string(),
      authorities: texts.describe("Fingerprints of the cluster's CA."),
      uid: z.string().optional().describe('That of the namespace kube-system.'),
    }),
    findings: texts.describe('About the cluster or the config.'),
    hosts: z.array(host).min(1),
    notes: texts,
    configDiff: texts,
    terms: z
      .record(z.string(), z.unknown())
      .describe('What is skipped or rated anew, what must be proved, and what hooks and kk get.'),
    flags: flags.describe('Those of the check, without any that holds a secret.'),
  })
  .meta({ title: 'nodejoin plan' });

export type SavedPlan = z.infer<typeof planSchema>;
