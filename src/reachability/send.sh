#!/bin/sh
# Sends each nonce COUNT times. Arguments: FAMILY PROTOCOL PORT COUNT SOURCE, then NONCE ADDRESS, repeated.
# Prints "NONCE WHY" for each that this host has no means to send. One that its own firewall stops counts as sent.
# No tunnel takes a nonce for a packet: its first byte is not valid in a VXLAN, Geneve or IPv4 header.
family=$1 protocol=$2 port=$3 count=$4 source=$5
shift 5

bracketed() {
  if [ "$family" = 6 ]; then echo "[$1]"; else echo "$1"; fi
}

with_socat() {
  if [ "$protocol" = 17 ]; then
    target=UDP$family-SENDTO:$(bracketed "$2"):$port
  else
    target=IP$family-SENDTO:$(bracketed "$2"):$protocol
  fi
  said=$(yes "$1" | head -n "$count" | timeout 5 socat -u -b $((${#1} + 1)) - "$target,bind=$(bracketed "$source")" 2>&1) ||
    case $said in *' E sendto('*) ;; *) echo "$1 socat failed: ${said##*: }" ;; esac
}

with_bash() {
  # bash cannot choose its source address, and the receiver listens for one address only.
  chosen=$(ip route get "$2" 2>/dev/null | sed -n 's/.* src \([^ ]*\).*/\1/p')
  if [ "${chosen:-$source}" != "$source" ]; then
    echo "$1 it has no socat yet, and would send from $chosen"
    return
  fi
  # shellcheck disable=SC2016 # bash expands them
  timeout 5 bash -c 'for ((i = 0; i < $4; i++)); do echo "$1" >"/dev/udp/$2/$3"; done' bash "$1" "$2" "$port" "$count" 2>/dev/null
}

while [ $# -ge 2 ]; do
  if command -v socat >/dev/null; then
    with_socat "$1" "$2" &
  elif [ "$protocol" = 17 ] && command -v bash >/dev/null; then
    with_bash "$1" "$2" &
  else
    echo "$1 it has no socat yet"
  fi
  shift 2
done
wait
