#!/bin/sh
# /etc/hosts around a run of kk. The note of how it was stays on the host itself, so that any bastion can restore it.
#   read                prints the file, then the note if there is one, each as one line of base64
#   remember NAME...    takes the note, which also names the RUN and the hosts that kk is about to visit
#   write               replaces the file with stdin
#   forget              removes the note
set -eu

hosts=$(readlink -f /etc/hosts)
folder=/var/lib/nodejoin
note=$folder/hosts-before-kk

encode() {
  base64 <"$1" | tr -d '\n'
  echo
}

verb=$1
shift
case $verb in
read)
  encode "$hosts"
  if [ -f "$note" ]; then encode "$note"; fi
  ;;
remember)
  umask 077
  mkdir -p "$folder"
  # An older note is from before a run that was cut off; the file itself may be as kk left it.
  if [ -f "$note" ]; then source=$note; else source=$hosts; fi
  { echo "# visited: $*" && echo "# run: $RUN" && cat "$source"; } >"$note.new"
  mv "$note.new" "$note"
  ;;
write)
  draft=$hosts.nodejoin
  trap 'rm -f "$draft"' EXIT
  cp -p "$hosts" "$draft"
  cat >"$draft"
  # A lost connection looks like the end of the input.
  [ "$(wc -c <"$draft")" -eq "$1" ]
  # A bind-mounted file can only be written in place.
  mv "$draft" "$hosts" 2>/dev/null || cat "$draft" >"$hosts"
  restorecon "$hosts" 2>/dev/null || true
  ;;
forget)
  rm -f "$note"
  rmdir "$folder" 2>/dev/null || true
  ;;
*) exit 2 ;;
esac
