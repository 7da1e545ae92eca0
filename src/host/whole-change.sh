#!/bin/sh
# Usage: whole_change SECONDS COMMAND...   whole-change.ts puts this around each script that changes a host.

# An earlier run's script may still be at work, so one change at a time.
take_turn() {
  command -v flock >/dev/null || return 0
  (umask 077 && : >>/run/nodejoin.lock) || exit
  exec 9</run/nodejoin.lock
  if ! flock -n 9 && ! { [ "$1" -gt 0 ] && flock -w "$1" 9; }; then
    echo 'an earlier run of nodejoin is still at work on the host' >&2
    exit 1
  fi
  # This fails if the caller has gone meanwhile, and its plan with it.
  echo >&2 || exit
}

# A write to a closed connection kills the writer, so all output is held back until the end.
whole_change() {
  take_turn "$1"
  shift
  trap '' HUP
  {
    held_errors=$(
      exec 2>&1
      # A daemon that the change starts must not keep the lock.
      held_output=$(exec 3>&- 9>&- </dev/null; "$@")
      ended=$?
      [ -z "$held_output" ] || printf '%s\n' "$held_output" >&3
      exit $ended
    )
    ended=$?
  } 3>&1
  [ -z "$held_errors" ] || printf '%s\n' "$held_errors" >&2
  exit $ended
}
