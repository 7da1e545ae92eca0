#!/bin/sh
# Prints the running kubelet's arguments and its settings file. Follows processes.sh.
tries=0
until pid=$(host_processes kubelet | head -n 1) && words=$(tr '\0' '\n' 2>/dev/null <"/proc/$pid/cmdline") && [ -n "$pid" ] && [ -n "$words" ]; do
  # An engine may have just restarted it.
  tries=$((tries + 1))
  [ $tries -le 100 ] || exit 9
  sleep 0.2
done
printf '@@ arguments\n%s\n@@ settings\n' "$words"
settings=$(printf '%s\n' "$words" | sed -n 's/^--config=//p; /^--config$/{n;p;}' | tail -n 1)
[ -z "$settings" ] || cat "$settings"
