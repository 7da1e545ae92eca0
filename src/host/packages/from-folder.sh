#!/bin/sh
# Installs those of the names that the folder has, with what they need from it, and prints "found NAME" for each.
# Usage: MANAGER FOLDER NAME...   `NAME=` asks for the folder's version even where a newer one is installed.
folder=$1
shift
cd "$folder" || exit
exec 2>&1

# The folder becomes a repository of its own for one call; the host's lists and sources are not touched.
from_debs() {
  for file in ./*.deb; do
    # apt would read the %3a of an epoch as an escape.
    plain=$(printf '%s' "$file" | tr '% ' __)
    [ "$plain" = "$file" ] || mv "$file" "$plain"
    fields=$(dpkg-deb --field "$plain") || return
    printf '%s\nFilename: %s\nSize: %s\nSHA256: %s\n\n' "$fields" "$plain" "$(wc -c <"$plain")" \
      "$(sha256sum <"$plain" | cut -d' ' -f1)"
  done >Packages
  found=
  for name; do
    version=$(awk -v name="${name%=}" '$1 == "Package:" { own = $2 == name } own && $1 == "Version:" { print $2; exit }' Packages)
    if [ -n "$version" ]; then
      case $name in *=) found="$found $name$version" ;; *) found="$found $name" ;; esac
    else
      provider=$(awk -F '[ ,]+' -v name="$name" '$1 == "Package:" { package = $2 }
        $1 == "Provides:" { for (i = 2; i <= NF; i++) if ($i == name) { print package; exit } }' Packages)
      [ -n "$provider" ] || continue
      found="$found $provider"
    fi
    echo "found $name"
  done
  [ -n "$found$(unfinished_debs)" ] || return 0
  mkdir -p lists/partial cache/archives/partial
  echo "deb [trusted=yes] file:$folder ./" >sources.list
  set -- -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder/cache" -o APT::Sandbox::User=root
  # shellcheck disable=SC2086 # a list of names
  apt_get "$@" update >/dev/null && apt_install "$@" $found
}

# Installing every file could upgrade glibc for no reason, so rpm is asked what is missing until nothing is.
from_rpms() {
  for file in ./*.rpm; do
    rpm -qp --nosignature --qf "name %{NAME} $file\n[has %{PROVIDENAME} $file\n][has %{FILENAMES} $file\n]" "$file" || return
  done >index
  file_for() { awk -v kind="$1" -v name="$2" '$1 == kind && $2 == name { file = $3 } END { print file }' index; }
  chosen=
  for name; do
    file=$(file_for name "${name%=}")
    # On CentOS 8 and later, ebtables is only a name that iptables-ebtables provides.
    [ -n "$file" ] || file=$(file_for has "$name")
    [ -z "$file" ] || { chosen="$chosen $file" && echo "found $name"; }
  done
  [ -n "$chosen" ] || return 0
  set -f
  before=
  while [ "$chosen" != "$before" ]; do
    before=$chosen
    # shellcheck disable=SC2086 # a list of files
    for needed in $(rpm -U --test --nosignature $chosen 2>&1 | awk '/ is needed by / { sub(/^[ \t]*\(?/, ""); print $1 }'); do
      file=$(file_for has "$needed")
      case "$chosen " in *" $file "*) ;; *) chosen="$chosen${file:+ $file}" ;; esac
    done
  done
  # shellcheck disable=SC2086 # a list of files
  case $1 in
    *=) rpm_install_exactly --disablerepo='*' $chosen ;;
    *) noting "$*" rpm_install --disablerepo='*' $chosen ;;
  esac
}

if [ "${manager:?}" = apt ]; then from_debs "$@"; else from_rpms "$@"; fi || exit
# The caller may be gone by now.
rm -rf "$folder"
