#!/bin/sh
# Runs a hook's command line. With a second argument, stdin is the hook's own script, which gets that name in a
# private folder for as long as the hook runs. The third is its length: a lost connection looks like the end of stdin.
command=$1
if [ -n "${2-}" ]; then
  # /tmp is often mounted noexec.
  mkdir -p /var/lib/nodejoin && folder=$(mktemp -d /var/lib/nodejoin/hook.XXXXXX) || exit
  trap 'rm -rf "$folder"' EXIT
  trap 'exit 143' HUP TERM
  cat >"$folder/$2" && [ "$(wc -c <"$folder/$2")" -eq "$3" ] && chmod 700 "$folder/$2" || exit
  NODEJOIN_HOOK_FILE="$folder/$2" sh -c "\"\$NODEJOIN_HOOK_FILE\" $command" </dev/null 2>&1
else
  sh -c "$command" </dev/null 2>&1
fi
