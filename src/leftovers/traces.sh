#!/bin/sh
# Prints "key value" lines about what earlier joins left. Follows observe.sh and unfinished.sh.
# The arguments are patterns of paths, and facts.ts sets the variables.
# shellcheck disable=SC2154

has_entries() {
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ -e "$entry" ] || [ -L "$entry" ]; then return 0; fi
  done
  return 1
}

found=$(
  for pattern in "$@"; do
    for path in $pattern; do
      if [ -e "$path" ] || [ -L "$path" ]; then printf '%s\n' "$path"; fi
    done
  done
)

if [ -n "$found" ]; then
  printf '%s\n' "$found" | while IFS= read -r path; do
    if [ "${path%/*}" != "${parent-}" ]; then
      parent=${path%/*}
      real_parent=$(readlink -m "$parent")
    fi
    printf 'path %s\t%s\n' "$path" "$real_parent/${path##*/}"
    if [ -d "$path" ] && ! has_entries "$path"; then printf 'empty %s\n' "$path"; fi
  done
  {
    cat /var/lib/dpkg/info/*.list
    if command -v rpm >/dev/null; then printf '%s\n' "$found" | tr '\n' '\0' | xargs -0 rpm -qf --qf '[%{FILENAMES}\n]'; fi
  } 2>/dev/null | grep -Fx -e "$found" | sed 's/^/packaged /'
fi

kubelet_folders | sed 's/^/kubelet-folder /'

# A runtime that runs but does not answer may have pods, so the whole section is then unknown.
for runtime in docker containerd; do
  names=$("${runtime}_containers") || exit 1
  for name in $names; do echo "$runtime $name"; done
  { [ $runtime = docker ] && [ -n "$names" ]; } || continue
  # shellcheck disable=SC2086 # a name has no space
  nameless_volumes $names | while read -r _ folder; do
    if holds_files "$folder"; then printf 'volume %s\n' "$folder"; fi
  done
done

grep -Ho '"bridge" *: *"[^"]*"' /etc/cni/net.d/* 2>/dev/null | sed 's/^/bridge /'
if sets=$(ipset list -n 2>/dev/null); then printf '%s\n' "$sets" | sed 's/^./ipset &/'; else echo 'sets-unlisted yes'; fi
# Without the module there are no entries, and ipvsadm would load it.
if [ -e /proc/net/ip_vs ]; then ipvsadm -S -n 2>/dev/null | sed 's/^/ipvs /'; fi
for family in 4 6; do ip "-$family" rule show 2>/dev/null | sed "s/^[0-9]*:[[:space:]]*/rule$family /"; done

for pin in $pins; do
  if [ -e "$pin" ]; then echo "bpf $pin"; fi
done
for daemon in $programs; do
  if command -v "$daemon" >/dev/null; then echo "daemon $daemon"; fi
done
# The host itself may be a container in a pod, so it is the depth that tells.
pod_depth() {
  grep -so kubepods "/proc/$1/cgroup" | wc -l
}
for pid in $(host_processes "$daemons"); do
  if [ "$(pod_depth "$pid")" -le "$(pod_depth $$)" ]; then sed 's/^/daemon /' "/proc/$pid/comm" 2>/dev/null; fi
done
# One that is down for the moment still has its unit or its container.
{
  for unit in /etc/systemd/system/*.wants/*.service; do
    unit=${unit##*/}
    echo "${unit%.service}"
  done
  if docker_runs; then docker -H unix:///var/run/docker.sock ps -a --format '{{.Names}}'; fi
} | grep -xE "$daemons" | sed 's/^/daemon /'

for user in root ${SUDO_USER:+"$SUDO_USER"}; do
  config=$(home_kubeconfig "$user")
  [ -n "$config" ] || continue
  sed -n 's/^[ -]*"\{0,1\}client-certificate-data"\{0,1\}: *//p' "$config" 2>/dev/null | tr -d "\"',\r" |
    while read -r certificate; do printf 'certificate home\t%s\t%s\n' "$config" "$certificate"; done
done | sort -u
for file in "$backups"/*/files/var/lib/kubelet/pki*/kubelet-client-[0-9]*.pem; do
  [ -f "$file" ] || continue
  printf 'certificate backup\t%s\t%s\n' "$file" "$(sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$file" | base64 | tr -d '\n')"
done

unfinished_packages | sed 's/^/unfinished /'
if [ -e "$restart_pending" ]; then echo 'runtime-pending yes'; fi
for file in $name_files; do
  if [ -f "$file" ]; then printf 'name %s\t%s\n' "$file" "$(head -n 1 "$file")"; fi
done
