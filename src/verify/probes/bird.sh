#!/bin/sh
# Asks each BIRD that listens on these control sockets for its status and sessions. Fails if none answers.
# With nofork the socket is this command's stdin and stdout, so it ends with the last reply and not at a time-out.
export TALK='echo "show status"; sed "/^0013 /q" >&8; echo "show protocols"; sed "/^0000/q" >&8'
answered=1
for socket; do
  # shellcheck disable=SC2016
  [ ! -S "$socket" ] || ! timeout 5 socat "UNIX-CONNECT:$socket" 'SYSTEM:eval $TALK,nofork' 8>&1 </dev/null || answered=0
done
exit $answered
