#!/bin/sh
if command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; then
  # shellcheck disable=SC2016 # dpkg's own notation
  dpkg-query -W -f '${db:Status-Abbrev}${Package} ${Provides}\n'
else
  # A package provides its own name too. Libraries, files and modules are no packages' names.
  provided=$(rpm -qa --nodigest --nosignature --qf '[ii %{PROVIDENAME}\n]') || exit
  printf '%s\n' "$provided" | grep -v '[(/]'
fi
