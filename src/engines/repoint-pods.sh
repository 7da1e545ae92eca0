#!/bin/sh
# Usage: repoint-pods.sh NAME [FILE]
# A pod on the host's network, such as kube-proxy, has a copy of /etc/hosts from when it started. This gives NAME the
# host's present addresses there. With FILE, only pods that started after it was written are touched.

# Prints the lines that name it, or with `others` the rest. What follows a pod's hostAliases is the pod's own.
lines() {
  awk -v name="$1" -v which="$2" '/^# Entries added by HostAliases/ { own = 1 }
    { names = 0; for (i = 2; i <= NF; i++) if ($i == name && !own && $1 !~ /^#/) names = 1 }
    names == (which != "others")' "$3"
}

wanted=$(lines "$1" naming /etc/hosts) || exit
for file in /var/lib/kubelet/pods/*/etc-hosts; do
  grep -qs '^# Kubernetes-managed hosts file (host network)' "$file" || continue
  [ -z "${2-}" ] || [ -n "$(find "$file" -newer "$2")" ] || continue
  [ "$(lines "$1" naming "$file")" != "$wanted" ] || continue
  text=$(lines "$1" others "$file") || continue
  # In place, since the file is mounted in the pod.
  { printf "%s\n" "$text" | head -n 1 && printf "%s\n" "$wanted" && printf "%s\n" "$text" | tail -n +2; } >"$file"
done
exit 0
