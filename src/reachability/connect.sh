#!/bin/sh
# Opens TCP connections, all at once. Arguments: ID KIND HOST PORT, repeated, where KIND is tcp or tls.
# Prints "ID open", "ID refused", "ID blocked WHY", "ID unresolved" or "ID untested WHY" for each.

limit=1.5

dial() {
  if command -v bash >/dev/null; then
    # shellcheck disable=SC2016 # bash expands them
    timeout $limit bash -c 'exec 3<>"/dev/tcp/$1/$2"' bash "$1" "$2"
  else
    timeout $limit socat -u /dev/null "TCP:$3"
  fi
}

# A balancer with no backend, or a path that loses large packets, accepts a connection and then fails the handshake.
# Other errors of curl may come from an old TLS library, so they are not held against the path.
handshake() {
  command -v curl >/dev/null || return 0
  said=$(curl -q -sSk -g --noproxy '*' -m 4 -o /dev/null "https://$1/version" 2>&1)
  case $?:$said in
    28:* | 52:* | 35:*reset* | 35:*SYSCALL* | 35:*'unexpected eof'* | 35:*'end of file'*) return 1 ;;
  esac
}

try() {
  case $3 in *:*) authority="[$3]:$4" ;; *) authority=$3:$4 ;; esac
  case $3 in
    *:*) ;;
    *[!0-9.]*) timeout 5 getent ahosts "$3" >/dev/null || { echo "$1 unresolved"; return; } ;;
  esac
  said=$(dial "$3" "$4" "$authority" 2>&1)
  case $?:$said in
    0:*) if [ "$2" = tcp ] || handshake "$authority"; then echo "$1 open"; else echo "$1 blocked connects, but TLS gets no answer"; fi ;;
    124:*) echo "$1 blocked timed out" ;;
    127:*) echo "$1 untested it has neither bash nor socat" ;;
    *refused*) echo "$1 refused" ;;
    *'No route'* | *unreachable* | *'not permitted'* | *denied*) echo "$1 blocked ${said##*: }" ;;
    *) echo "$1 untested ${said##*: }" ;;
  esac
}

while [ $# -ge 4 ]; do
  try "$1" "$2" "$3" "$4" &
  shift 4
done
wait
