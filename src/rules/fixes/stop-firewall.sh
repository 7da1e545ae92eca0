#!/bin/sh
# Usage: firewalld|ufw. Follows host/stop-firewall.sh.
if [ "$1" = ufw ]; then
  keep_copy /etc/ufw/ufw.conf
  ufw disable
fi
stop_firewall "$1"
