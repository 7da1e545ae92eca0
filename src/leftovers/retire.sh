#!/bin/sh
# Stops the kubelet for good and destroys its credentials. Follows observe.sh and guards.sh.

refuse_other_roles
# shellcheck disable=SC2034 # guards.sh reads it
credentials=$(kubelet_kubeconfigs; printf '%s\n' /var/lib/kubelet/pki/kubelet*)
start_backup
retire_kubelet
remove_hold
# shellcheck disable=SC2154 # open_backup sets it
echo "backup $backup"
