#!/bin/sh
# Prints those of the given paths that hold a file, or that take too long to search.

for path in "$@"; do
  found=$(timeout 10 find -H "$path" -type f -print -quit 2>/dev/null)
  if [ $? -ge 124 ] || [ -n "$found" ]; then printf '%s\n' "$path"; fi
done
