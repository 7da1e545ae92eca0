#!/bin/sh
# Comes before each script that works in a probe pod's namespaces.

# A pid alone may have passed to another process since the pod was found.  Usage: PID CONTAINER_ID
require_pod() {
  grep -qsF "$2" "/proc/$1/cgroup" && return
  echo "the probe pod's process is gone" >&2
  exit 9
}

# Waits until socat has the port in each table of /proc/PID/net.  Usage: PID PORT TABLE...
await_port() {
  sockets=/proc/$1/net awaited=$2 bound=$(printf ':%04X ' "$2") tries=0
  shift 2
  for socket_table; do
    until grep -qs "$bound" "$sockets/$socket_table"; do
      tries=$((tries + 1))
      if [ $tries -gt 250 ]; then
        echo "socat did not start to listen on $socket_table port $awaited in the probe pod" >&2
        exit 1
      fi
      sleep 0.02
    done
  done
}
