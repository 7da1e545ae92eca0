#!/bin/sh
# Finds a probe pod's process, starts echo servers in its network, and describes what the pod sees.
# Usage: CONTAINER_ID PORT ADDRESS...
container=$1 port=$2
shift 2

own_network=$(readlink /proc/self/ns/net)
pid=
# shellcheck disable=SC2013 # these paths have no spaces
for file in $(grep -lsF "$container" /proc/[0-9]*/cgroup | sort -t / -k 3,3n); do
  process=${file%/cgroup}
  network=$(readlink "$process/ns/net") || continue
  # A runtime's monitor may carry the id too, but it lives in the host's network, where nothing may listen.
  if [ "$network" != "$own_network" ]; then
    pid=${process#/proc/}
    break
  fi
done
if [ -z "$pid" ]; then
  echo "no process of container $container runs on this host" >&2
  exit 9
fi

# In the pod's pid namespace, the kernel ends the servers with the pod, whatever becomes of nodejoin.
# The loop is there because some versions of socat exit when two datagrams arrive together.
serve() {
  # shellcheck disable=SC2016
  setsid nsenter -t "$pid" -n -p sh -c 'cd / && while :; do socat -b 65535 "$@"; sleep 0.2; done' sh "$@" \
    </dev/null >/dev/null 2>&1 &
}

# Over TCP the echo begins with the address that the other end seems to have.
# shellcheck disable=SC2016
export ECHO='echo "$SOCAT_PEERADDR"; exec cat'

tables=
for address; do
  case $address in
    *:*) family=6 only=,ipv6only=1 table=6 ;;
    *) family=4 only='' table='' ;;
  esac
  serve "TCP$family-LISTEN:$port,fork,reuseaddr,backlog=128$only" "SYSTEM:eval \$ECHO,nofork"
  # When datagrams arrive together, socat 1.7.4 may leave a child that swallows all later ones until it has been idle
  # for -T. A child that has one to answer never waits, however slow the host.
  serve -T 0.001 "UDP$family-RECVFROM:$port,fork$only" PIPE
  tables="$tables tcp$table udp$table"
done

echo "pid $pid"
echo "bridge-nat $(cat /proc/sys/net/bridge/bridge-nf-call-iptables 2>/dev/null)"
sed 's/^/resolver /' "/proc/$pid/root/etc/resolv.conf"
# /sys would show the host's links. A CNI may leave the link's MTU alone, and set a lower one on the route.
nsenter -t "$pid" -n sh -c 'ip -o link show eth0; ip -4 route show default; ip -6 route show default' 2>/dev/null |
  sed -n 's/.* mtu \([0-9]*\).*/mtu \1/p'

# shellcheck disable=SC2086 # a list of words
await_port "$pid" "$port" $tables
