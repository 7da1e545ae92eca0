#!/bin/sh
# Comes before each script of this folder.

# OpenSSL uses the processor's SHA instructions, which many builds of sha256sum do not.
digest() {
  { openssl dgst -sha256 -r <"$1" 2>/dev/null || sha256sum <"$1"; } | cut -c 1-64
}

# Prints the package that owns a path, under either of its names where /bin is a link to /usr/bin.
owner_of() {
  for name in "$1" "${1#/usr}" "/usr$1"; do
    if [ "$name" != "$1" ] && [ "$(readlink -f "${name%/*}")" != "$(readlink -f "${1%/*}")" ]; then continue; fi
    if owner=$(dpkg-query -S "$name" 2>/dev/null) || owner=$(rpm -qf --qf '%{NAME}\n' "$name" 2>/dev/null); then
      printf '%s\n' "$owner" | sed -n '$ { s/[:,].*//; p; }'
      return
    fi
  done
}
