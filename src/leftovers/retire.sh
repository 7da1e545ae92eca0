#!/bin/sh
# Stops the kubelet for good and takes its credentials away. Follows observe.sh and guards.sh.

refuse_other_roles
start_backup
retire_kubelet
remove_hold
# shellcheck disable=SC2154 # open_backup sets it
echo "backup $backup"
