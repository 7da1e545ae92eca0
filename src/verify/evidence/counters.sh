#!/bin/sh
# Prints a figure that grows with each datagram for one port of a pod, and how many its host dropped as corrupt.
# Usage: PID CONTAINER_ID FAMILY PORT
pid=$1 container=$2 family=$3 port=$4

case $family in
  6) table=udp6 sink="UDP6-SENDTO:[::1]:9,ipv6only=1,bind=[::]:$port" ;;
  *) table=udp sink="UDP4-SENDTO:127.0.0.1:9,bind=0.0.0.0:$port" ;;
esac

require_pod "$pid" "$container"

# The bytes in the socket's queue, in hex, and the datagrams that found it full.
queue() {
  awk -v port="$(printf ':%04X$' "$port")" '$2 ~ port { sub(/.*:/, "", $5); print "0x" $5 " + " $NF; exit }' \
    "/proc/$pid/net/$table"
}

# A socket that is never read, and that ends with the pod. The pod's own counters would not do, since they take in late
# answers to earlier probes, such as those of a DNS cache on its host.
if [ -z "$(queue)" ]; then
  (cd / && exec setsid nsenter -t "$pid" -n -p socat -u PIPE "$sink") </dev/null >/dev/null 2>&1 &
  await_port "$pid" "$port" $table
fi
arrived=$(queue)

# Summed over both families. The IPv4 file has a line of names and then a line of values.
corrupt=$(cat /proc/self/net/snmp /proc/self/net/snmp6 2>/dev/null | awk '
  $1 == "Udp:" && !seen++ { for (i = 2; i <= NF; i++) if ($i == "InCsumErrors") column = i; next }
  $1 == "Udp:" && column { total += $column }
  $1 == "Udp6InCsumErrors" { total += $2 }
  END { print total + 0 }')

# shellcheck disable=SC2004 # it holds a sum, which not every shell reads by its name alone
echo "$(($arrived)) $corrupt"
