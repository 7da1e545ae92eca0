#!/bin/sh
# Usage: retreat.sh docker|containerd start|stop PENDING_FILE. Runs once the old files are back.
[ "$2" = start ] || systemctl stop "$1.service" 2>/dev/null
for link in /etc/systemd/system/multi-user.target.wants/docker.service /etc/systemd/system/multi-user.target.wants/containerd.service; do
  [ -e "$link" ] || rm -f "$link"
done
systemctl daemon-reload
systemctl reset-failed "$1.service" "$1.socket" 2>/dev/null
[ "$2" = stop ] || timeout 120 systemctl restart "$1.service" || exit
rm -f "$3"
