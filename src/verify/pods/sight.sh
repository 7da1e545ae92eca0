#!/bin/sh
# Waits a few seconds for a probe pod's container, and prints its id and the pod's addresses.  Usage: POD_NAME UID_PATTERN
IFS=. read -r began _ </proc/uptime
while IFS=. read -r now _ </proc/uptime && [ $((now - began)) -le 3 ]; do
  # shellcheck disable=SC2013 # these paths have no spaces
  for file in $(grep -ls "$2" /proc/[0-9]*/cgroup); do
    process=${file%/cgroup}
    # Until then it is the runtime's own program, which may yet fail.
    { read -r program <"$process/comm" && [ "$program" = pause ]; } || continue
    # The sandbox runs the same program, maybe before it has a network. The kubelet writes this file for the container.
    addresses=$(sed -n "s/^\([^#[:space:]]*\).*[[:space:]]$1\$/address \1/p" "$process/root/etc/hosts")
    [ -n "$addresses" ] || continue
    printf '%s\n' "$addresses"
    sed -n 's/.*\([0-9a-f]\{64\}\).*/container \1/p' "$file"
    exit
  done
  sleep 0.03
done
