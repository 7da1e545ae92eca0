#!/bin/sh
# Says which images their registry would not give, and pulls nothing. Arguments: WHEN IMAGE URL, repeated, where WHEN is
# `always`, or `if-absent` for an image that is only run. Prints "missing IMAGE" or "unreachable IMAGE WHY".
command -v curl >/dev/null || exit 0
accept=application/vnd.docker.distribution.manifest.v2+json,application/vnd.docker.distribution.manifest.list.v2+json
accept=$accept,application/vnd.oci.image.manifest.v1+json,application/vnd.oci.image.index.v1+json

# No credential is sent, and whether the runtime trusts the registry is another check's business.
# The time to connect includes the lookup, in which each dead name server takes 5 s.
ask() {
  curl -q -ksSI --noproxy '*' --connect-timeout 12 --max-time 15 -H "Accept: $accept" "$1" 2>&1
}

try() {
  if [ "$1" = if-absent ] && docker image inspect "$2" >/dev/null 2>&1; then return; fi
  said=$(ask "https://$3")
  code=$?
  if [ $code -ne 0 ] && plain=$(ask "http://$3"); then said=$plain code=0; fi
  case $code in
    # Only a registry sends this header. One that wants a login answers 401, whether or not it has the image.
    0) if echo "$said" | head -n 1 | grep -q ' 404' && echo "$said" | grep -qi '^docker-distribution-api-version'; then echo "missing $2"; fi ;;
    6 | 7 | 28) echo "unreachable $2 ${said#*) }" ;;
  esac
}

while [ $# -ge 3 ]; do
  try "$1" "$2" "$3" &
  shift 3
done
wait
