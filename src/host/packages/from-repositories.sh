#!/bin/sh
# Usage: MANAGER NAME...
if [ "${manager:?}" != apt ]; then
  noting "$*" rpm_install "$@" 2>&1
  exit
fi

# Refreshing the lists can take longer than installing, so it is done only when they turn out to be stale.
output=$(apt_install "$@" 2>&1) && exit
case $output in
  *'Could not get lock'*) printf '%s\n' "$output" && exit 1 ;;
esac
apt_get update 2>&1
apt_install "$@" 2>&1
