#!/bin/sh
# Arguments: PATH STATE for each file that was sent, with the state that compare.sh gave it before.
set -eu
open_backup
while [ $# -gt 0 ]; do
  # shellcheck disable=SC2154 # open_backup sets it
  copy=$backup/replaced$1
  if [ "$2" = absent ]; then
    rm -f "$1"
  elif [ -e "$copy" ] || [ -L "$copy" ]; then
    part=${1%/*}/.${1##*/}.nodejoin-$$
    cp -a "$copy" "$part"
    flush "$part"
    mv -fT "$part" "$1"
  fi
  shift 2
done
