#!/bin/sh
# Turns swap off now and at every boot.  Usage: UNIT...
comment_out '^[[:space:]]*[^#[:space:]]+[[:space:]]+[^[:space:]]+[[:space:]]+swap([[:space:]]|$)' /etc/fstab
for unit; do
  systemctl --quiet disable "$unit" 2>/dev/null || true
  # A unit whose own file is in /etc cannot be masked, and is not generated either.
  [ -f "/etc/systemd/system/$unit" ] || systemctl --quiet mask "$unit"
done
if [ -d /run/systemd/system ]; then systemctl daemon-reload; fi
swapoff -a
