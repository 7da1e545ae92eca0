#!/bin/sh
# Destroys each file in the arguments, and what each folder there holds, with no backup. Follows observe.sh.

status=0
for path in "$@"; do
  if [ -L "$path" ] || [ ! -d "$path" ]; then
    rm -f "$path" || status=1
  elif mounts_within "$path" | cut -d ' ' -f 2- | grep -qvxF "$path"; then
    echo "a file system is mounted below $path" >&2
    status=1
  else
    # Emptied first, since a container may have one of these files mounted by itself.
    find "$path" -type f -links 1 -exec truncate -s 0 {} + && find "$path" -mindepth 1 -delete || status=1
  fi
done
exit $status
