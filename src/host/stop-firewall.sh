#!/bin/sh
# Comes before each script that stops a firewall.

# firewalld takes Docker's chains with it. Pods would not notice, but containers and `docker build` lose their network.
stop_firewall() {
  systemctl --quiet disable "$1"
  dockers_rules=$(iptables-save 2>/dev/null | grep -E '^\*|^COMMIT|DOCKER|docker0|br-[0-9a-f]{12}' || true)
  systemctl stop "$1"
  case $dockers_rules in *:DOCKER\ *) ;; *) return 0 ;; esac
  iptables-save | grep -q '^:DOCKER ' || printf '%s\n' "$dockers_rules" | iptables-restore --noflush
}
