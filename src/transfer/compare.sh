#!/bin/sh
# Arguments: PATH SIZE SHA256 for each file. Prints a line for each, in any order: its number from 0, and same, absent,
# or differs with any owning package.
state_of() {
  if [ "$(stat -Lc %s "$1" 2>/dev/null)" = "$2" ] && [ "$(digest "$1")" = "$3" ]; then
    echo same
  else
    echo "differs $(owner_of "$1")"
  fi
}

number=0
while [ $# -gt 0 ]; do
  if [ -e "$1" ] || [ -L "$1" ]; then
    echo "$number $(state_of "$1" "$2" "$3")" &
  else
    echo "$number absent"
  fi
  [ $(((number += 1) % 8)) != 0 ] || wait
  shift 3
done
wait
