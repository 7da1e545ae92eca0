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

# Puts files on the disk, so that a power cut cannot leave them empty. CentOS 7's sync takes no file.
flush() {
  find "$1" -type f -exec sh -c 'for file; do dd if=/dev/null of="$file" conv=notrunc,fsync status=none || exit; done' sh {} +
}

# copy_whole OPTIONS FROM TO. The copy takes its name only once it is whole, and a failure leaves none.
copy_whole() {
  rm -rf "$3.part"
  if cp "$1" "$2" "$3.part" && flush "$3.part" && mv -fT "$3.part" "$3"; then return; fi
  rm -rf "$3.part"
  echo "cannot copy $2 to ${3%/*}, so it was left as it is" >&2
  return 1
}
