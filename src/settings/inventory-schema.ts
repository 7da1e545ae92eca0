import * as z from 'zod';
import { mostHosts } from '../model/hosts.js';
import { checkAddress, checkIp, checkUrl, checkZone, parseClock, parseDays, parseDue, parseShare } from './scalars.js';
import {
  anyScalar,
  checked,
  duration,
  engine,
  flag,
  labels,
  secret,
  taints,
  text,
  timeLimit,
  variables,
  version,
  whole,
} from './schema-parts.js';
import { badValue, endsOfRange, nodeNameProblem, parseRoles } from './values.js';
import { checkBodyTemplate } from './body-template.js';

const eachOf = (check: (one: string) => void): z.ZodString => checked((range) => endsOfRange(range).forEach(check));

const names = eachOf((name) => {
  const problem = nodeNameProblem(name);
  if (problem) throw badValue(problem, 'Choose another name; the host takes it as its host name.');
});

const role = checked(parseRoles).describe('control-plane, etcd or worker. `expand` adds only workers.');

const shared = z
  .strictObject({
    user: text.describe('The SSH user: root, or one with sudo.'),
    port: whole(1, 65535).describe('The SSH port.'),
    identity: text.describe('The SSH private key.'),
    password: secret,
    passphrase: secret,
    labels,
    taints,
    due: checked(parseDue).describe('When `expand` adds the host: manual (never), now, spare, or from a date.'),
    role,
    roles: z.union([role, z.array(role)]),
  })
  .partial();

const host = z.strictObject({
  name: names.describe("The Node's name, or a range such as node[01:08]."),
  address: eachOf(checkAddress).describe('Where SSH reaches it; for a range, such as 192.0.2.[11:18].').optional(),
  internalAddress: eachOf(checkIp).describe("The Node's IP address, where it differs.").optional(),
  ...shared.shape,
});

const cluster = z
  .strictObject({
    config: text.describe('The KubeKey file that lists the hosts.'),
    kkConfig: text.describe("kk 4's second file, of kind Config."),
    kk: text.describe('The kk binary.'),
    kkArgs: z.array(anyScalar).describe('More arguments for kk.'),
    artifact: text.describe("kk's offline artifact."),
    env: variables.describe('Variables for kk, such as KKZONE.'),
    playbook: text.describe('A built-in name or a file.'),
    engine,
    isolate: flag.describe('Keep kk away from the existing workers.'),
    kubeconfig: text.describe('Use kubectl on this machine, with this file.'),
    controlPlane: z.array(eachOf(checkAddress)).describe('Control-plane hosts, for a cluster with no KubeKey config.'),
  })
  .partial();

const window = z.strictObject({
  days: z.array(checked(parseDays)).min(1).describe('The days on which it starts, such as sat or mon-fri.').optional(),
  from: checked(parseClock),
  to: checked(parseClock).describe('At or before `from`, it means the next day.'),
  zone: checked(checkZone).describe("Such as Asia/Shanghai. Default: the bastion's.").optional(),
});

const share = checked(parseShare).describe('Requests above this share of what is allocatable, such as 85%.');

const expansion = z
  .strictObject({
    maxPerRun: whole(0, mostHosts).describe('The most hosts that one run adds.'),
    maxNodes: whole(1, mostHosts).describe('The size at which the cluster stops growing.'),
    canary: flag.describe('Add one host first, and the rest only if it verifies.'),
    batchSize: whole(1, mostHosts).describe('The most hosts in one run of kk.'),
    windows: z.array(window).describe('When hosts may be added. Default: at any time.'),
    spares: z
      .strictObject({
        memoryAbove: share,
        cpuAbove: share,
        pendingFor: duration.describe('How long a pod must have waited for memory or CPU.'),
        coolDown: duration.describe('The least time between two spares.'),
      })
      .partial(),
    retry: z
      .strictObject({
        first: duration.describe("The wait after a host's first failure. It doubles with each."),
        longest: duration,
      })
      .partial(),
  })
  .partial();

const proxy = checked((address) => {
  if (address !== 'none') checkUrl(address);
});

const webhook = z.strictObject({
  url: z.union([checked(checkUrl), secret]),
  service: z
    .enum(['slack', 'dingtalk', 'feishu', 'lark', 'wecom'])
    .describe('Sets the form of the post, and how its reply is judged.')
    .optional(),
  secret: secret.describe('Where the signing secret of a DingTalk or Feishu robot is kept.').optional(),
  proxy: z
    .union([proxy, secret])
    .describe("An HTTP proxy's address, or none. Default: HTTPS_PROXY or HTTP_PROXY.")
    .optional(),
  headers: z.record(z.string().regex(/^[\w-]+$/), z.union([text, secret])).optional(),
  body: checked(checkBodyTemplate).describe('JSON with placeholders such as {{summary}}.').optional(),
  timeout: timeLimit.optional(),
});

export const inventorySchema = z
  .strictObject({
    version,
    cluster: cluster.optional(),
    defaults: shared.describe('What every host gets unless it says otherwise.').optional(),
    hosts: z.array(z.union([names, host])).optional(),
    expansion: expansion.optional(),
    notify: z
      .strictObject({ webhook, metricsFile: text.describe("A .prom file for node_exporter's textfile collector.") })
      .partial()
      .optional(),
  })
  .meta({ title: 'nodejoin inventory' });

export type InventoryData = z.infer<typeof inventorySchema>;
export type SharedData = z.infer<typeof shared>;
