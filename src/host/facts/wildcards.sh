#!/bin/sh
# Prints the search domains under which a name that nobody registered resolves all the same.
[ -e "${path:?}" ] || exit 0
set -f
while read -r keyword domains || [ -n "$keyword" ]; do
  [ "$keyword" = search ] || continue
  for domain in $domains; do
    case $domain in '#'* | ';'*) break ;; .) continue ;; esac
    { timeout "${NODEJOIN_PATIENCE:-1}" getent ahostsv4 "nodejoin-$$-unused.${domain%.}." >/dev/null && echo "${domain%.}"; } &
  done
done <"$path"
wait
