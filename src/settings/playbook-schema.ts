import * as z from 'zod';
import { packageName } from '../model/settings.js';
import { checkUrl } from './scalars.js';
import {
  checked,
  duration,
  engine,
  labels,
  matching,
  taints,
  text,
  timeLimit,
  variablesOrSecrets,
  version,
  whole,
} from './schema-parts.js';

const findingId = /^[a-z0-9]+(-[a-z0-9]+)*$/;
const id = matching(findingId, "a finding's id", 'Copy the id from the report, as in time-sync-off.');
const dnsName = matching(
  /^\w[\w-]*(\.[\w-]+)*\.?$/,
  'a DNS name',
  'Give the name alone; an address with http:// goes under urls.',
);
const server = matching(/^\w[\w.:-]*$/, 'a host name or an IP address', 'Give one server in each entry.');

function alternatives(one: z.ZodString): z.ZodArray<z.ZodType<string | { anyOf: string[] }>> {
  return z.array(z.union([one, z.strictObject({ anyOf: z.array(one).min(1) })]));
}

const hooks = z.array(
  z.strictObject({
    run: text.describe('A shell command. A script beside the playbook is copied to the host.'),
    on: z.enum(['host', 'bastion']).describe('Default: host.').optional(),
    timeout: timeLimit.optional(),
  }),
);

const verify = z
  .strictObject({
    namespace: matching(
      /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/,
      'a namespace',
      'Use lower-case letters, digits and dashes.',
    ).describe('Where probe pods run.'),
    timeout: timeLimit.describe('How long to keep retrying the probes.'),
    names: alternatives(dnsName).describe('Names that a pod on the node must resolve.'),
    urls: alternatives(checked(checkUrl)).describe('Addresses that must answer HTTP from a pod on the node.'),
    hostPaths: z
      .array(matching(/^\//, 'an absolute path', 'Start it with a slash.'))
      .describe('Paths that the node must have where the reference node has them.'),
    outsideName: dnsName.describe('The name to try outside the cluster.'),
    jobs: z.array(text).describe('Manifests of smoke Jobs.'),
    jobTimeout: timeLimit,
  })
  .partial();

const pin = z
  .strictObject({
    runtimeVersion: matching(/^v?\d+\.\d+/, 'a version', 'Write it as in 20.10.8.').meta({
      type: ['string', 'number'],
    }),
    cgroupDriver: z.enum(['systemd', 'cgroupfs']),
    mtu: whole(576, 65535),
    timeServers: z.array(server),
  })
  .partial();

export const playbookSchema = z
  .strictObject({
    version,
    extends: text.describe('A built-in name or a file. Maps merge and lists replace. Default: default.'),
    engine,
    packages: z
      .array(matching(packageName, "a package's name", 'Give one name in each entry, with no version.'))
      .describe("Generic names such as nfs-client, or a distribution's own."),
    packageFolder: text.describe("A folder of rpm or deb files, tried before the host's repositories."),
    reference: server.describe('The node to compare new hosts with.'),
    pin: pin.describe('Values that beat those of the reference node.'),
    maxClockOffset: duration,
    severity: z.record(z.string().regex(findingId), z.enum(['error', 'warning', 'info'])).describe('By finding id.'),
    fix: z.array(id).describe('Opt-in fixes, as --fix.'),
    skip: z.array(id).describe('Errors to treat as warnings, as --skip.'),
    labels,
    taints,
    vars: variablesOrSecrets.describe(
      'Variables for smoke Jobs and hooks. A secret is { env: NAME } or { file: PATH }.',
    ),
    verify,
    hooks: z
      .strictObject({ 'before-join': hooks, 'after-join': hooks, 'after-release': hooks, 'on-failure': hooks })
      .partial(),
  })
  .partial()
  .required({ version: true })
  .meta({ title: 'nodejoin playbook' });

export type PlaybookData = z.infer<typeof playbookSchema>;
