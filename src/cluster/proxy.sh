#!/bin/sh
# Joins stdin and stdout to the API, through one `kubectl proxy`. Follows the function in kubectl.sh.
# The proxy asks for no login, so it gets no port: its socket is in a folder that only root can enter.
command -v socat >/dev/null || exit
folder=$(mktemp -d /dev/shm/nodejoin.XXXXXX) || exit
# A complaint from kill, written to a connection that has closed, would end the trap early.
trap 'kill "$proxy" 2>/dev/null; rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT PIPE TERM
run_kubectl proxy --unix-socket "$folder/api" </dev/null >/dev/null 2>&1 &
proxy=$!
until [ -S "$folder/api" ]; do
  kill -0 "$proxy" && sleep 0.01 || exit
done
socat -t 0 - "UNIX-CONNECT:$folder/api,retry=20,interval=0.01"
