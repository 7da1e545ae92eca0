#!/bin/sh
# kk edits or overwrites these, and keeps no copy.
for file in /etc/hostname /etc/hosts /etc/fstab /etc/sysctl.conf /etc/security/limits.conf /etc/selinux/config \
  /etc/chrony.conf /etc/chrony/chrony.conf /etc/docker/daemon.json /etc/containerd/config.toml; do
  keep_copy "$file"
done
