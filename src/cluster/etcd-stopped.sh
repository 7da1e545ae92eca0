#!/bin/sh
# Succeeds if this host is meant to run etcd as a service, as KubeKey sets it up, and does not.
systemctl -q is-enabled etcd && ! systemctl -q is-active etcd
