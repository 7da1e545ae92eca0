#!/bin/sh
# Prints the signatures that sshd accepts from a user's key, or nothing if it cannot say. OpenSSH 8.5 renamed the setting.
sshd -T 2>/dev/null | sed -n 's/^pubkeyaccepted[a-z]* //p'
