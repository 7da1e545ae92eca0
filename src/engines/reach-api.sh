#!/bin/sh
# Opens a new connection to the API at host $1, port $2. A TLS handshake is the better proof, since a balancer
# accepts connections even with no server behind it. No credential is sent, so the certificate goes unchecked.
case $1 in
*:*) target="[$1]:$2" ;;
*) target="$1:$2" ;;
esac

if command -v curl >/dev/null; then
  curl -q -gksS --noproxy '*' --max-time 5 -o /dev/null "https://$target/healthz"
elif command -v socat >/dev/null; then
  timeout 5 socat -u /dev/null "OPENSSL:$target,verify=0"
else
  # shellcheck disable=SC2016
  timeout 5 bash -c 'exec 3<>"/dev/tcp/$0/$1"' "$1" "$2"
fi
