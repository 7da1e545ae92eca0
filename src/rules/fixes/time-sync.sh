#!/bin/sh
# Points a time daemon at the given sources, starts it for good and waits for it.
# Usage: chrony|ntpd|timesyncd SECONDS ["server ADDRESS"|"pool ADDRESS"]...
daemon=$1 seconds=$2
shift 2

unit_among() {
  for name; do
    # An alias cannot be enabled, and its Id is the real name.
    state=$(systemctl show -p Id -p LoadState "$name.service")
    case $state in *LoadState=loaded*) echo "$state" | sed -n 's/^Id=//p' && return ;; esac
  done
  echo "there is no $1 service, or it is masked" >&2
  return 1
}

# follow FILE SOURCE...
follow() {
  file=$1
  shift
  [ $# -gt 0 ] || return 0
  wanted=$(printf '%s iburst\n' "$@")
  [ "$(grep -E '^[[:space:]]*(server|pool)[[:space:]]' "$file")" != "$wanted" ] || return 0
  rest=$(sed -E '/^[[:space:]]*(server|pool)[[:space:]]/s/^/# /' "$file")
  write_file "$file" "$rest

# The cluster's time sources, written by nodejoin.
$wanted"
}

in_sync() {
  case $daemon in
    chrony) chronyc -n tracking | awk '/^Reference ID *: (7F7F0101|127[.]127[.]1[.]1)/ { exit } /^Leap status *: (Normal|Insert|Delete)/ { ok = 1 } END { exit !ok }' ;;
    ntpd) ntpq -n -c 'rv 0 leap' | grep -qE 'leap=(00|01|10)' ;;
    timesyncd) timedatectl status | grep -q 'synchronized: yes' ;;
  esac 2>/dev/null
}

case $daemon in
  chrony)
    unit=$(unit_among chronyd chrony)
    if [ -e /etc/chrony/chrony.conf ]; then config=/etc/chrony/chrony.conf; else config=/etc/chrony.conf; fi
    follow "$config" "$@"
    # Ubuntu keeps NTS pools here. While one is listed, even out of reach, chrony trusts no plain server.
    [ $# -eq 0 ] || comment_out '^[[:space:]]*(server|pool)[[:space:]].*[[:space:]]nts([[:space:]]|$)' \
      /etc/chrony/sources.d/*.sources /etc/chrony/conf.d/*.conf /etc/chrony.d/*.conf
    # Without this, a clock that is minutes off would be slewed for hours.
    grep -q '^[[:space:]]*makestep' "$config" || write_file "$config" "$(cat "$config")
makestep 1 3"
    ;;
  ntpd)
    unit=$(unit_among ntpd ntpsec ntp)
    if [ -e /etc/ntpsec/ntp.conf ]; then follow /etc/ntpsec/ntp.conf "$@"; else follow /etc/ntp.conf "$@"; fi
    ;;
  timesyncd)
    unit=$(unit_among systemd-timesyncd)
    [ $# -eq 0 ] || write_file /etc/systemd/timesyncd.conf.d/nodejoin.conf "[Time]
NTP=$(printf '%s\n' "$@" | cut -d' ' -f2 | paste -sd' ')"
    ;;
esac

systemctl --quiet is-enabled "$unit" || systemctl --quiet enable "$unit"
systemctl restart "$unit"

# Counted in turns, since the clock itself may jump.
turns=$((seconds * 5))
until in_sync; do
  turns=$((turns - 1))
  if [ "$turns" -le 0 ]; then
    echo "note: $unit runs, but no time source answered within $seconds s (is UDP 123 open?)"
    exit 0
  fi
  sleep 0.2
done
