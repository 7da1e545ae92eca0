// The SSH config is read by nodejoin and by the real `ssh -G`, and the two must agree.
import { execFileSync, spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { secondsOf, sshOptionsFor } from '../../../src/ssh/config-file.js';
import { newHome } from './stand-in-sshd.js';

const hosts = ['node-1', 'node-10', 'node-', 'NODE-2', 'db.example.test', 'dbxexample.test'];

test
  .runIf(!spawnSync('ssh', ['-V']).error)
  .each([
    'Host node-?\n Port 2201',
    'Host node-?? db.*\n Port 2201',
    'Host * !node-1\n Port 2201',
    'Host !node-1\n Port 2201',
    'Match host node-1,db.example.test\n Port 2201',
    'Match host node-*,!node-10\n Port 2201',
    'Match !host node-1\n Port 2201',
    'Match host node-* host *0\n Port 2201',
    'Host node-1\n HostName db.example.test\nMatch host db.* originalhost node-?\n Port 2201',
    'Host db.*\n User deploy\nMatch user deploy\n Port 2201',
    'Match all\n Port 2201',
    'Match canonical all\n Port 2201',
    'Match final host db.*\n Port 2201\nHost node-1\n HostName db.example.test',
    'Match final all\n User late\nHost node-1\n User early',
    'Match exec "test %h = node-1"\n Port 2201',
    'Match !exec false host db.*\n Port 2201',
    'ConnectTimeout 1m',
    'ConnectTimeout 1h2m3',
    'ConnectTimeout 45',
  ])('%j', (config) => {
  const file = newHome().write('.ssh/config', `${config}\nHost *\n Port 22\n User nobody\n ConnectTimeout 5\n`);
  const ours = hosts.map((host) => {
    const first = (option) => sshOptionsFor(host, undefined).get(option)[0];
    return `${host}: user ${first('user')} port ${first('port')} connecttimeout ${secondsOf(first('connecttimeout'))}`;
  });
  const theirs = hosts.map((host) => {
    const lines = execFileSync('ssh', ['-G', '-T', '-F', file, host], { encoding: 'utf8' });
    return `${host}: ${lines.match(/^(user|port|connecttimeout) .*/gm).join(' ')}`;
  });
  expect(ours).toEqual(theirs);
});

test('a name that a shell would read as code reaches no Match exec', () => {
  newHome().write('.ssh/config', 'Match exec "true %h"\n Port 2201\n');
  expect(sshOptionsFor('node-1', undefined).get('port')).toEqual(['2201']);
  expect(sshOptionsFor('node-1;true', undefined).get('port')).toBeUndefined();
});
