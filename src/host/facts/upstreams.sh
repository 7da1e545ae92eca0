#!/bin/sh
[ -e "${path:?}" ] || exit 0
command -v bash >/dev/null || { echo 'the host has no bash to send a query with' >&2; exit 1; }

# Asks for "localhost" without recursion, which a live server answers or refuses at once, even with no way out.
# shellcheck disable=SC2016 # for bash to expand
ask='exec 3<>"/dev/udp/$1/53" || exit
for ((try = 0; try < 2 * ${NODEJOIN_PATIENCE:-1}; try++)); do
  printf "nj\0\0\0\1\0\0\0\0\0\0\011localhost\0\0\1\0\1" >&3 && read -r -n 1 -t 0.4 -u 3 && exit
done
exit 1'
while read -r keyword server _ || [ -n "$keyword" ]; do
  [ "$keyword" = nameserver ] || continue
  if bash -c "$ask" ask "$server" 2>/dev/null; then echo "$server yes"; else echo "$server no"; fi &
done <"$path"
wait
