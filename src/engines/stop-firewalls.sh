#!/bin/sh
# Stops and disables the services in FIREWALLS. Follows host/stop-firewall.sh.
set -eu

for firewall in $FIREWALLS; do stop_firewall "$firewall"; done
