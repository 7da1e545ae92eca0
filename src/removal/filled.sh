#!/bin/sh
# Prints those of the given paths that hold a file.

for path in "$@"; do
  if [ -n "$(timeout 10 find -H "$path" -type f -print -quit 2>/dev/null)" ]; then printf '%s\n' "$path"; fi
done
