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
# containerd 2.2 imports conf.d by default. Only the daemon knows its defaults.
echo '@@ containerd imports'
imported=$(cd /etc/containerd 2>/dev/null && for pattern in $(containerd config dump 2>/dev/null | sed -n 's/^imports = //p' | tr "[],'\"" ' '); do
  [ ! -f "$pattern" ] || readlink -f "$pattern"
done | grep -vxF "$(readlink -f config.toml)")
printf '%s\n' "$imported"
# shellcheck disable=SC2086 # a list of files
show $imported
for file in /etc/docker/certs.d/*/* /etc/containerd/certs.d/*/*; do
  case $file in
    *.crt | *.pem | */hosts.toml) grep -qs 'PRIVATE KEY' "$file" || show "$file" ;;
  esac
done
