#!/bin/sh
docker_root=$(sed -nE 's/.*"(data-root|graph)" *: *"([^"]+)".*/\2/p' /etc/docker/daemon.json 2>/dev/null)
containerd_root=$(sed -nE "s/^root *= *[\"']([^\"']+).*/\\1/p" /etc/containerd/config.toml 2>/dev/null)
set -- "${containerd_root:-/var/lib/containerd}"
# Docker keeps its images in either folder.
[ "$NODEJOIN_RUNTIME" != docker ] || set -- "${docker_root:-/var/lib/docker}" "$@"

for path in /var/lib/kubelet "$@"; do
  nearest=$path
  while [ ! -e "$nearest/." ]; do
    case $nearest in */*) nearest=${nearest%/*} ;; *) nearest= ;; esac
  done
  echo "@@ $path"
  df -B1 --output=size,avail,itotal,iavail,target "$nearest/." || exit
done
