#!/bin/sh
# Runs $NODEJOIN_SCRIPT in a pod's network namespace.  Usage: PID CONTAINER_ID

require_pod "$1" "$2"
exec nsenter -t "$1" -n sh -c "$NODEJOIN_SCRIPT"
