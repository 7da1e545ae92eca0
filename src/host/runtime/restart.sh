#!/bin/sh
# Usage: restart.sh docker|containerd PENDING_FILE. Starts the runtime afresh, now and at each boot.
systemctl daemon-reload || exit
units=containerd
if [ "$1" = docker ]; then
  getent group docker >/dev/null || groupadd --system docker
  if systemctl cat containerd.service >/dev/null 2>&1; then units='containerd docker'; else units=docker; fi
fi
for unit in $units; do
  systemctl reset-failed "$unit.service" "$unit.socket" 2>/dev/null
  if ! { systemctl --quiet --no-reload enable "$unit.service" && timeout 120 systemctl restart "$unit.service"; }; then
    journalctl --quiet --no-pager -o cat -n 40 -u "$unit.service" | grep -iE 'error|fail|unable|invalid' |
      grep -vE "^($unit\.service|Failed to start|Unit )" | tail -n 4 >&2
    exit 1
  fi
done
# containerd runs on even when its CRI plugin could not load.
if [ "$1" = containerd ] && ctr plugins ls 2>/dev/null | grep -E '[ .]cri[ .].*error' >/dev/null; then
  echo "its CRI plugin did not load: $(journalctl --quiet --no-pager -o cat -n 200 -u containerd.service |
    grep 'failed to load plugin.*cri' | tail -n 1)" >&2
  exit 1
fi
rm -f "$2"
