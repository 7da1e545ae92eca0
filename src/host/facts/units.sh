#!/bin/sh
# Asks only about units that have a file, since systemd takes milliseconds over each. It is always asked about the
# first, so that a host where it does not answer cannot pass for one with no units.
for unit in $NODEJOIN_UNITS; do
  for folder in /etc/systemd/* /run/systemd/* /usr/local/lib/systemd/system /usr/lib/systemd/system /lib/systemd/system; do
    if [ $# -eq 0 ] || [ -e "$folder/$unit" ] || [ -L "$folder/$unit" ]; then
      set -- "$@" "$unit"
      break
    fi
  done
done
printf '@@ asked\n%s\n@@ states\n' "$*"
systemctl show -p LoadState -p ActiveState -p UnitFileState "$@"
