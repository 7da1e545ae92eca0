#!/bin/sh
# Arguments: PATH MODE SIZE SHA256 for each file; stdin has their contents end to end.
# A file takes its name only once it is whole and checked. With NODEJOIN_RUN set, the one it replaces is kept.
set -eu
part=
trap 'rm -f "$part"' EXIT
trap 'exit 1' HUP INT TERM PIPE

keep_old() {
  [ -n "$NODEJOIN_RUN" ] || return 0
  [ -e "$1" ] || [ -L "$1" ] || return 0
  open_backup
  # shellcheck disable=SC2154 # open_backup sets it
  copy=$backup/replaced$1
  # The first copy is how the run found it.
  if [ -e "$copy" ] || [ -L "$copy" ]; then return; fi
  mkdir -p "${copy%/*}"
  ln -P "$1" "$copy" 2>/dev/null || copy_whole -a "$1" "$copy"
}

while [ $# -gt 0 ]; do
  folder=${1%/*} name=${1##*/}
  mkdir -p "$folder"
  # Left by a power cut. The dot hides a part from the kubelet and from systemd.
  rm -f "$folder/.$name".nodejoin-*
  part=$folder/.$name.nodejoin-$$
  (umask 077 && dd of="$part" bs=1M count="$3" iflag=fullblock,count_bytes conv=fsync status=none)
  if [ "$(digest "$part")" != "$4" ]; then
    echo "$1 arrived cut off or changed" >&2
    exit 1
  fi
  chmod "$2" "$part"
  keep_old "$1"
  mv -fT "$part" "$1"
  restorecon "$1" 2>/dev/null || true
  shift 4
done
