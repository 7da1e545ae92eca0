import type { Cases } from './host-cases.js';

const tcp = (process, port, address = '*') => ({ protocol: 'tcp' as const, address, port, process });
const machine = (hostname, ...listeners) => ({ system: { hostname }, listeners: [tcp('sshd', 22), ...listeners] });
const postgres = tcp('postgres', 5432);
const agents = (randomPort) => [tcp('cloud-agent', 8123), tcp('log-shipper', randomPort)];
const stock = [tcp('rpcbind', 111), tcp('master', 25, '127.0.0.1'), { ...tcp('dhclient', 68), protocol: 'udp' }];
const ofPod = (listener) => ({ ...listener, ofPod: true });
const oldPods = { leftovers: { containers: [{ runtime: 'docker' as const, name: 'k8s_ingress' }] } };
const defaultNames = ['localhost.localdomain', 'VM-0-14-centos', 'iZbp1a2b3c4d5e6f7gZ', 'ip-10-0-0-14', 'ubuntu'];

export const inUseCases: Cases[string] = [
  ['the bastion', 'error', { spec: { isBastion: true } }],
  ['a database server', 'error', { host: machine('billing-db-01', postgres) }],
  ['one that serves only itself', 'error', { host: machine('billing-db-01', tcp('mysqld', 3306, '127.0.0.1')) }],
  ["one that kept the cloud's name", 'error', { host: machine('VM-0-9-centos', postgres) }],
  ['a web server with old pods too', 'error', { host: { ...machine('shop', tcp('nginx', 80)), ...oldPods } }],
  [
    "a web server, where the peers run an ingress controller's pod",
    'error',
    { host: machine('shop', tcp('nginx', 80)), peer: machine('host-b', ofPod(tcp('nginx', 80))) },
  ],
  ['a file server', 'error', { host: machine('files', tcp(null, 2049)) }],
  [
    "a server in the language of the peers' agent",
    'error',
    { host: machine('shop', tcp('java', 8080)), peer: machine('host-b', tcp('java', 7000)) },
  ],
  ['a service under the name that was asked for', 'quiet', { host: machine('HOST-D.example.test', postgres) }],
  ['another name alone', 'quiet', { host: machine('spare-7', tcp('own-agent', 7777, '127.0.0.1')) }],
  ...defaultNames.map((name): Cases[string][number] => [
    `${name}, with its peers' agents`,
    'quiet',
    { host: machine(name, ...agents(40001), ...stock), peer: machine('host-b', ...agents(51234)) },
  ]),
  [
    'a former node',
    'quiet',
    { host: machine('node7', tcp('kubelet', 10250), ofPod(tcp('nginx', 80)), ofPod(postgres)) },
  ],
  [
    "a peer's ports unknown",
    'error',
    { host: machine('billing-db-01', postgres), peer: { listeners: { unknown: 'no ss' } } },
  ],
  [
    'one too busy to list its ports',
    'error',
    { host: { ...machine('billing-db-01'), listeners: { unknown: 'timed out' } } },
  ],
  ['the same, under its own name', 'quiet', { host: { ...machine('host-d'), listeners: { unknown: 'timed out' } } }],
];
