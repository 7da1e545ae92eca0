#!/bin/sh
# Usage: rewrite.sh FILE, with CONTENT set. The file keeps its owner and mode, and is never half written.
set -e
new=$(mktemp "$1.XXXXXX")
trap 'rm -f "$new"' EXIT
printf '%s' "$CONTENT" >"$new"
cp --attributes-only --preserve=mode,ownership "$1" "$new"
dd if=/dev/null of="$new" conv=notrunc,fsync status=none
mv -fT "$new" "$1"
