#!/bin/sh
# Watches for datagrams until stdin ends. Arguments: FAMILY (4 or 6) PROTOCOL (17 or 4) PORT, then each sender's
# address in hex. It binds no port and writes no file. Prints any of:
#   "sockets", then a line from each listener when it is ready, and the nonces as they arrive;
#   "counter N", and again when stdin has ended;
#   "blind WHY".
# shellcheck disable=SC2154,SC2086 # receiver.ts sets the variables of a CNI, and $pins is a pattern
family=$1 protocol=$2 port=$3
shift 3

snmp() {
  if [ "$family" = 6 ]; then
    awk -v name="${1}6$2" '$1 == name { print $2 }' /proc/net/snmp6
  else
    awk -v group="$1:" -v name="$2" \
      '$1 == group { if (column) print $column; for (i = 2; i <= NF; i++) if ($i == name) column = i }' /proc/net/snmp
  fi
}

# A CNI may drop tunnel packets from any host that is not yet a node. That rule's counter shows that they arrive.
cni_drops() {
  case $family in 6) tool=ip6tables legacy=ip6_tables ;; *) tool=iptables legacy=ip_tables ;; esac
  # Asking the legacy tool where it has no table would create one.
  backends=$tool-nft
  if grep -qsx filter "/proc/net/${legacy}_names"; then backends="$tool-legacy $backends"; fi
  command -v "$tool-nft" >/dev/null || backends=$tool
  for backend in $backends; do
    timeout 5 "$backend" -w -v -S "$chain" 2>/dev/null | grep -e "$rule" | sed -n 's/.* -c \([0-9]*\) .*/\1/p' | grep . && return
  done
}

# The kernel counts what gets past the firewall and finds nobody waiting.
unclaimed() {
  if [ "$protocol" = 4 ]; then
    snmp Ip InUnknownProtos
  elif grep -qs "^ *[0-9]*: [0-9A-F]*:$(printf %04X "$port") " /proc/net/udp /proc/net/udp6; then
    snmp Udp InDatagrams
  else
    snmp Udp NoPorts
  fi
}

# Raw sockets, since the kernel owns the port on a node. Each is tied to one sender, or a busy node would flood it.
listen() {
  pids=
  for sender in "$@"; do
    if [ "$family" = 6 ]; then
      socket=10:$protocol:x000000000000${sender}00000000
    else
      socket=2:$protocol:x0000${sender}0000000000000000
    fi
    timeout 60 socat -d -d -u "SOCKET-CONNECT:$socket,type=3" - </dev/null 2>&1 &
    pids="$pids $!"
  done
  cat >/dev/null
  kill $pids 2>/dev/null
  wait
}

count_drops() {
  [ -z "$dropped" ] || echo "counter $(cni_drops)"
}

dropped=
[ -z "$cni" ] || dropped=$(cni_drops)
if [ -n "$cni" ] && [ -z "$dropped" ] && { ls $pins || nft list table ip "$table"; } >/dev/null 2>&1; then
  echo "blind $cni drops packets from other hosts there without counting them"
elif command -v socat >/dev/null; then
  # Beside the counter too: the CNI lets in a sender whose address a dead Node still has.
  printf 'sockets\n%s\n' "${dropped:+counter $dropped}"
  # Whatever else the sender sends stays on this host.
  listen "$@" | grep -aoE --line-buffered 'nodejoin-[0-9a-f]{16}|starting data transfer loop|socat\[[0-9]+\] E .*'
  count_drops
  [ -z "$cni" ] || [ -n "$dropped" ] || echo "blind $cni drops packets from other hosts, by a rule that the tools there do not show"
elif [ -n "$dropped" ]; then
  echo "counter $dropped"
  cat >/dev/null
  count_drops
elif [ -n "$cni" ] || { [ "$protocol" = 4 ] && { [ -d /sys/module/tunnel4 ] || [ -e /sys/class/net/tunl0 ]; }; }; then
  echo 'blind it has no socat yet'
else
  echo "counter $(unclaimed)"
  cat >/dev/null
  echo "counter $(unclaimed)"
fi
exit 0
