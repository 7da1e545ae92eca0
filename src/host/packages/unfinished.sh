#!/bin/sh
# Read-only functions that find what an install left when the power went.

# rpm records a package only once it is whole, though its commands may be there already. So installs leave this note.
install_note=/var/lib/nodejoin/installing

# Prints "STATE NAME VERSION" for each package that is half-installed (H), unpacked (U) or half-configured (F).
unfinished_debs() {
  # shellcheck disable=SC2016 # dpkg's own notation
  dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Version}\n' 2>/dev/null |
    awk '/^[ih][HUF]/ { print substr($1, 2, 1), $2, $3 }'
}

unfinished_packages() {
  unfinished_debs | cut -d ' ' -f 2
  [ -f "$install_note" ] || return 0
  while read -r noted; do
    rpm -q --whatprovides "$noted" >/dev/null 2>&1 || echo "$noted"
  done <"$install_note"
}
