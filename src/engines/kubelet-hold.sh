#!/bin/sh
# Usage: hold ARGUMENTS, or free.
# The engines write kubelet.service and 10-kubeadm.conf afresh, and leave a later drop-in alone. KUBELET_EXTRA_ARGS
# would not do: it carries the node's address and name.
set -eu
folder=/etc/systemd/system/kubelet.service.d
file=$folder/99-nodejoin-hold.conf

if [ "$1" = hold ]; then
  mkdir -p "$folder"
  printf '# Until nodejoin releases this node.\n[Service]\nEnvironment="KUBELET_CONFIG_ARGS=%s"\n' "$2" >"$file.new"
  mv "$file.new" "$file"
else
  rm -f "$file" "$file.new"
  rmdir "$folder" 2>/dev/null || true
fi
# Also when there was nothing to remove: an earlier attempt may have been cut off before this.
systemctl daemon-reload
