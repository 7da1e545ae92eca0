import { chmod, readFile, rename, rm, writeFile } from 'node:fs/promises';

const gauges = {
  last_run_timestamp_seconds: 'When expand last ended.',
  last_run_exit_code: 'The exit code of the last run.',
  last_run_added_hosts: 'Hosts that the last run added.',
  window_open: '1 inside a maintenance window.',
  nodes: 'Registered Nodes.',
  held_nodes: 'Joined nodes that are still held.',
  due_hosts: 'Hosts that are due and not in the cluster.',
  failing_hosts: 'Hosts whose last attempt to join failed.',
  spare_hosts: 'Spares that are left.',
};

export type Metrics = Partial<Record<keyof typeof gauges, number>>;

/** Writes a file for node_exporter's textfile collector. A gauge that this run did not measure keeps its last value. */
export async function writeMetrics(file: string, cluster: string, metrics: Metrics): Promise<void> {
  const earlier = await readFile(file, 'utf8').catch(() => '');
  // Two clusters' files on one bastion would otherwise hold the same series.
  const labels = `{cluster="${cluster.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"}`;
  const text = Object.entries(gauges).map(([key, help]) => {
    const name = `nodejoin_expand_${key}`;
    const value = metrics[key as keyof Metrics] ?? new RegExp(`^${name}(?:\\{.*\\})? (\\d+)$`, 'm').exec(earlier)?.[1];
    return value === undefined ? '' : `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${name}${labels} ${value}\n`;
  });
  // The collector reads every *.prom file at any moment, and as another user.
  const temporary = `${file}.${process.pid}`;
  try {
    await writeFile(temporary, text.join(''));
    await chmod(temporary, 0o644);
    await rename(temporary, file);
  } finally {
    await rm(temporary, { force: true });
  }
}
