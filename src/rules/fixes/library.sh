#!/bin/sh
# Comes before every fix. A file is copied to the run's backup before its first change; "note:" lines reach the report.
# A fix changes files first and the running system last, so that one that fails half-way leaves its fault in sight.
set -eu

keep_copy() {
  [ -e "$1" ] || return 0
  open_backup
  copies=${backup:?}/changed
  [ ! -e "$copies$1" ] || return 0
  (umask 077 && mkdir -p "$copies${1%/*}")
  copy_whole -pL "$1" "$copies$1"
  echo "note: the files as they were are in $copies"
}

# write_file FILE TEXT. By renaming, so that a full disk cannot leave half an fstab. Links, owner and mode stay.
write_file() {
  [ ! -e "$1" ] || [ "$(cat "$1")" != "$2" ] || return 0
  keep_copy "$1"
  (umask 022 && mkdir -p "${1%/*}")
  real_file=$(readlink -f "$1")
  draft=$real_file.nodejoin-new
  if [ -e "$real_file" ]; then cp -a --attributes-only "$real_file" "$draft"; else (umask 022 && : >"$draft"); fi
  { printf '%s\n' "$2" >"$draft" && flush "$draft"; } || { rm -f "$draft"; return 1; }
  mv -f "$draft" "$real_file"
}

# comment_out PATTERN FILE...: for the lines that match an extended regular expression.
comment_out() {
  pattern=$1
  shift
  for edited; do
    grep -sqE "$pattern" "$edited" || continue
    text=$(sed -E "\\,$pattern, s/^/# /" "$edited")
    write_file "$edited" "$text"
  done
}
