#!/bin/sh
# Comes before each script that keeps what it changes. backup.ts gives the variables.

# Sets $backup to the private folder of this run, which all of its steps share.
open_backup() {
  for backup in "$NODEJOIN_BACKUPS"/*-"$NODEJOIN_RUN"; do
    if [ -d "$backup" ]; then return; fi
  done
  backup=$NODEJOIN_BACKUPS/$(date -u +%Y-%m-%dT%H%M%SZ)-$NODEJOIN_RUN
  (umask 022 && mkdir -p "${NODEJOIN_BACKUPS%/*}") && (umask 077 && mkdir -p "$backup")
}
