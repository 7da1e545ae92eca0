#!/bin/sh
# What cleaning and retiring the kubelet share: the last checks, the backup, and the only code that moves a file.
# Follows observe.sh and backup.sh.
# shellcheck disable=SC2154 # open_backup sets $backup, and the script that follows sets $credentials

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

# The caller turns this line into the finding of that id.
refuse() {
  printf 'refused %s %s\n' "$1" "$(printf '%s' "$2" | tr '\n' ' ')"
  exit 3
}

refuse_if_found() {
  [ -z "$2" ] || refuse "$1" "$2"
}

# Prints the mounts below the kubelet's folders that are "disposable", or the rest, each a "volume". Also in mounts.ts.
kubelet_mounts() {
  printf '%s\n' "$folders" | while IFS= read -r folder; do
    mounts_within "$folder" | while read -r type target; do
      [ "$target" != "$folder" ] || continue
      sort=volume
      if { [ "$type" = tmpfs ] || [ "$type" = pod-files ]; } && printf '%s\n' "${target#"$folder"}" | grep -qxE \
        '/pods/[^/]+/(volumes/kubernetes\.io~(secret|projected|downward-api|configmap|empty-dir)/[^/]+|volume-subpaths/[^/]+/[^/]+/[^/]+)'; then
        sort=disposable
      fi
      if [ "$sort" = "$1" ]; then printf '%s\n' "$target"; fi
    done
  done
}

refuse_other_roles() {
  refuse_if_found control-plane-host "$(control_plane_manifests)"
  refuse_if_found foreign-cluster "$(other_distributions)"
}

start_backup() {
  umask 077
  open_backup || fail "cannot create $backup"
}

# Prints a path in the backup that is not taken yet, so that a second attempt never overwrites the first.
free_name() {
  candidate=$backup/$1
  attempt=1
  while [ -e "$candidate" ] || [ -L "$candidate" ]; do
    attempt=$((attempt + 1))
    candidate=$backup/$1.$attempt
  done
  printf '%s\n' "$candidate"
}

# $credentials has a path on each line. Those at or below the given one go, with no backup.
destroy_credentials_within() {
  printf '%s\n' "$credentials" | while IFS= read -r credential; do
    case $credential/ in "$1"/*) rm -rf --one-file-system "$credential" || exit ;; esac
  done || fail "cannot remove the credentials in $1"
}

# Across file systems the copy is whole before anything is deleted, so being cut off loses nothing.
move_to_backup() {
  [ -e "$1" ] || [ -L "$1" ] || return 0
  real=$(readlink -m "${1%/*}")/${1##*/}
  refuse_if_found live-volume-mounts "$(mounts_within "$real" | cut -d ' ' -f 2-)"
  destroy_credentials_within "$1"
  destroy_credentials_within "$real"
  [ -e "$real" ] || [ -L "$real" ] || return 0
  mkdir -p "$backup/files${1%/*}" || fail "cannot write to $backup"
  if [ "$(stat -c %d "${real%/*}/")" = "$(stat -c %d "$backup")" ]; then
    mv "$real" "$(free_name "files$1")" || fail "cannot move $1 to $backup"
    return
  fi
  if [ -d "$real" ]; then
    needed=$(du -sk "$real" | cut -f 1)
    free=$(df -Pk "$backup" | awk 'NR == 2 { print $4 }')
    [ "$needed" -lt $((free / 2)) ] || fail "the backup of $1 takes $needed KiB, and $backup has only $free KiB free"
  fi
  copy_whole -a "$real" "$(free_name "files$1")" || exit
  rm -rf --one-file-system "$real" || fail "cannot remove $1"
}

stop_kubelet() {
  # Either fails where there is no such unit. What counts is that no kubelet is left.
  systemctl disable kubelet >/dev/null 2>&1
  systemctl stop kubelet >/dev/null 2>&1
  systemctl reset-failed kubelet >/dev/null 2>&1
  for signal in TERM 0 0 0 0 KILL 0; do
    pids=$(host_processes kubelet)
    [ -n "$pids" ] || return 0
    for pid in $pids; do kill "-$signal" "$pid" 2>/dev/null; done
    sleep 1
  done
  fail 'the kubelet does not stop, or something other than systemd starts it again'
}

retire_kubelet() {
  kubeconfigs=$(kubelet_kubeconfigs)
  stop_kubelet
  while IFS= read -r file; do
    if [ -n "$file" ]; then move_to_backup "$file"; fi
  done <<LIST
$kubeconfigs
LIST
  # A mount here is for the cleaning to report. Without a kubeconfig the kubelet cannot use these keys.
  if [ -z "$(mounts_within "$(readlink -m /var/lib/kubelet/pki)")" ]; then move_to_backup /var/lib/kubelet/pki; fi
}

# The drop-in by which a kubelet registers held is nodejoin's own, so it needs no backup.
remove_hold() {
  hold=/etc/systemd/system/kubelet.service.d/99-nodejoin-hold.conf
  [ -e "$hold" ] || [ -e "$hold.new" ] || return 0
  rm -f "$hold" "$hold.new" || fail "cannot remove $hold"
  systemctl daemon-reload
}

# Read while the kubelet still runs, since its flags may name a folder.
folders=$(kubelet_folders)
