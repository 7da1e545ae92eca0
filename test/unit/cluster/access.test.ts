import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { reachCluster } from '../../../src/cluster/access.js';
import { NodejoinError } from '../../../src/model/errors.js';

const pem = (text) => `-----BEGIN CERTIFICATE-----\n${btoa(text)}\n-----END CERTIFICATE-----\n`;

/** A stand-in control-plane host, whose kubectl knows no objects. */
const host = (name, ca = 'ours') => ({
  name,
  run: async (script) => ({ code: 0, stderr: '', stdout: script.includes('ca.crt') ? `1000\n${pem(ca)}` : '{}' }),
});

beforeAll(() => {
  // A stand-in kubectl on this machine, for a cluster whose CA is "ours".
  const folder = mkdtempSync(join(tmpdir(), 'nodejoin-kubectl-'));
  const kubeconfig = JSON.stringify({ clusters: [{ cluster: { 'certificate-authority-data': btoa(pem('ours')) } }] });
  writeFileSync(join(folder, 'kubectl'), `#!/bin/sh\ncat <<'END'\n${JSON.stringify({ data: { kubeconfig } })}\nEND\n`, {
    mode: 0o755,
  });
  vi.stubEnv('PATH', `${folder}${delimiter}${process.env.PATH}`);
  return () => rmSync(folder, { recursive: true });
});

describe('access to the cluster', () => {
  const refused = (name) =>
    Promise.reject(new NodejoinError(`${name} refused`, { code: 'ssh-unreachable', remedy: '' }));

  it('goes through the first control-plane host that answers, and keeps its time', async () => {
    const open = vi.fn(async (name) => (name === 'cp1' ? refused(name) : host(name)));
    const access = await reachCluster(['cp1', 'cp2', 'cp3'], open, undefined);
    expect(access.controlPlane.name).toBe('cp2');
    expect(Math.round(access.now() / 100_000)).toBe(10);
    expect(open).toHaveBeenCalledTimes(2);
  });

  it('names each failure when none answers', async () => {
    await expect(reachCluster(['cp1', 'cp2'], refused, undefined)).rejects.toMatchObject({
      code: 'control-plane-unreachable',
      evidence: 'cp1 refused\ncp2 refused',
    });
  });

  it.each([
    [0, 'etcd-quorum-lost'],
    [1, 'api-error'],
  ])('blames a failing API on etcd only if that is stopped', async (stopped, code) => {
    const run = async (script) => {
      if (script.includes('is-active etcd')) return { code: stopped, stdout: '', stderr: '' };
      if (script.includes('ca.crt')) return host('cp1').run(script);
      return { code: 1, stdout: '', stderr: 'Error from server: etcdserver: request timed out' };
    };
    await expect(reachCluster(['cp1'], async (name) => ({ name, run }), undefined)).rejects.toMatchObject({ code });
  });

  it("takes a kubeconfig only if it has this cluster's CA", async () => {
    await expect(reachCluster(['cp1'], async (name) => host(name), 'given')).resolves.toHaveProperty('api');
    await expect(reachCluster(['cp1'], async (name) => host(name, 'theirs'), 'given')).rejects.toMatchObject({
      code: 'kubeconfig-mismatch',
      outcome: 'invalid',
    });
  });

  it("shows the Nodes early, but not a kubeconfig's, which may be another cluster's", async () => {
    const onNodes = vi.fn();
    await reachCluster(['cp1'], async (name) => host(name), 'given', onNodes);
    expect(onNodes).not.toHaveBeenCalled();
    await reachCluster(['cp1'], async (name) => host(name), undefined, onNodes);
    expect(onNodes).toHaveBeenCalledWith([]);
  });

  it.each([undefined, 'given'])('moves to another control-plane host, from the kubeconfig %s', async (kubeconfig) => {
    const { api, moveTo } = await reachCluster(['cp1'], async (name) => host(name), kubeconfig);
    moveTo({ name: 'cp2', run: async () => ({ code: 0, stderr: '', stdout: '{"through":"cp2"}' }) });
    expect(await api.get('/version')).toEqual({ through: 'cp2' });
  });
});
