#!/bin/sh
# Comes before every package script, after backup.sh and unfinished.sh. $manager is apt, dnf or yum.
# None of these waits for a lock: the caller does, so that it can say what it is waiting for.
manager=$1
shift

# yum's fastestmirror plugin stops at a dead mirror list, even of a repository that may be skipped.
rpm_tool() {
  if [ "$manager" = yum ]; then set -- --disableplugin=fastestmirror "$@"; fi
  "$manager" "$@"
}

apt_get() {
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -y -q -o Acquire::Retries=1 \
    -o Acquire::http::Timeout=15 -o Acquire::https::Timeout=15 -o Dpkg::Use-Pty=0 \
    -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "$@" </dev/null
}

# apt_install [OPTION...] NAME...   It also finishes an install that was cut off, as apt does nothing before that.
apt_install() {
  if [ -n "$(ls -A /var/lib/dpkg/updates 2>/dev/null; unfinished_debs)" ]; then
    # What this cannot finish lacks files or a dependency, which apt then brings.
    DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 dpkg --force-confdef --force-confold --configure -a </dev/null
    # shellcheck disable=SC2046 # a list of names
    set -- --fix-broken --reinstall "$@" $(unfinished_debs | awk '$1 == "H" { print $2 "=" $3 }')
  fi
  # Nothing may be removed to make room, except an idle time daemon, which chrony's package conflicts with.
  case " $* " in
    *' chrony '*)
      if apt_get -s --no-install-recommends install "$@" 2>/dev/null | grep '^Remv ' |
        grep -qvE '^Remv (systemd-timesyncd|ntp|ntpsec) '; then set -- --no-remove "$@"; fi
      ;;
    *) set -- --no-remove "$@" ;;
  esac
  case " $* " in *' '[a-z]*=[0-9]*) set -- --allow-downgrades "$@" ;; esac
  apt_get --no-install-recommends install "$@"
}

# noting "NAME..." COMMAND...   An earlier note stays until an install has succeeded.
# shellcheck disable=SC2154 # unfinished.sh sets $install_note
noting() {
  names=$1
  shift
  if [ -e "$install_note" ]; then
    "$@" && rm -f "$install_note"
    return
  fi
  # shellcheck disable=SC2086 # a list of names
  mkdir -p "${install_note%/*}" && printf '%s\n' $names >"$install_note" && flush "$install_note"
  "$@"
  installed=$?
  rm -f "$install_note"
  return $installed
}

# One dead repository must not hide the others, and a name that none of them has must be an error.
rpm_install() {
  set -- install "$@"
  # dnf is strict by itself, and dnf5 refuses this setting.
  if [ "$manager" = yum ]; then set -- --setopt=skip_missing_names_on_install=0 "$@"; fi
  rpm_tool -y --setopt=exit_on_lock=1 --setopt=timeout=15 --setopt=retries=2 --setopt='*.skip_if_unavailable=1' "$@" </dev/null
}

# For a given version. dnf's install goes down to it as well as up; yum has another verb for that.
rpm_install_exactly() {
  if [ "$manager" = yum ]; then
    said=$(rpm_tool -y --setopt=exit_on_lock=1 --setopt='*.skip_if_unavailable=1' downgrade "$@" </dev/null 2>&1) &&
      case $said in *Complete!*) return ;; esac
  fi
  rpm_install "$@"
}
