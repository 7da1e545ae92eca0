/** On each host. */
export const backupFolder = '/var/lib/nodejoin/backup';

/** What `open_backup` in backup.sh reads. */
export function backupEnv(runId: string, folder = backupFolder): Record<string, string> {
  return { NODEJOIN_RUN: runId, NODEJOIN_BACKUPS: folder };
}
