#!/bin/sh
# Prints where a machine keeps its runtime's programs, units and settings. Follows processes.sh and show.sh, and changes nothing.
echo '@@ programs'
for name; do
  command -v "$name"
done
for unit in docker containerd; do
  echo "@@ unit $unit"
  systemctl cat "$unit.service" 2>/dev/null
done
echo '@@ dockerd flags'
for pid in $(host_daemons dockerd); do
  tr '\0' ' ' <"/proc/$pid/cmdline"
done
echo
show /etc/docker/daemon.json /etc/containerd/config.toml
for file in /etc/docker/certs.d/*/* /etc/containerd/certs.d/*/*; do
  case $file in
    *.crt | *.pem | */hosts.toml) grep -qs 'PRIVATE KEY' "$file" || show "$file" ;;
  esac
done
