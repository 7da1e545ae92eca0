#!/bin/sh
# Stops and disables the services in FIREWALLS.
set -eu

for firewall in $FIREWALLS; do
  systemctl --quiet disable "$firewall"
  systemctl stop "$firewall"
done
# firewalld takes Docker's chains with it. Pods would not notice, but `docker build` on the node would have no network.
if [ -n "$FIREWALLS" ] && [ "$(systemctl is-active docker)" = active ] && [ -z "$(docker ps -q)" ]; then
  systemctl restart docker
fi
